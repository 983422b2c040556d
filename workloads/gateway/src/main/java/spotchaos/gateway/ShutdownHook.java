package spotchaos.gateway;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.SmartLifecycle;

/**
 * Runs on SIGTERM as the first of Spring's lifecycle phases, so the web server still serves and the logger still
 * writes. A hook given to Runtime.addShutdownHook would race with the hook that stops both, and could lose its marker.
 */
abstract class ShutdownHook implements SmartLifecycle {
    protected final Logger log = LoggerFactory.getLogger(getClass());
    private volatile boolean running;

    abstract void shutDown() throws InterruptedException;

    @Override
    public void start() {
        running = true;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Spring's timeout-per-shutdown-phase does not cut a synchronous stop short. */
    @Override
    public void stop() {
        running = false;
        try {
            shutDown();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            log.error("shutdown interrupted");
        }
    }
}
