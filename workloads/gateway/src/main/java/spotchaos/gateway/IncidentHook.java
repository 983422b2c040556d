package spotchaos.gateway;

import java.time.Duration;

/**
 * The hook to avoid. It rejects what still arrives on pooled connections, waits a fixed time whatever the backlog, and
 * closes the pool under the requests that are left.
 */
final class IncidentHook extends ShutdownHook {
    private final Duration wait;
    private final TaskPool pool;

    IncidentHook(Duration wait, TaskPool pool) {
        this.wait = wait;
        this.pool = pool;
    }

    @Override
    void shutDown() throws InterruptedException {
        log.info("waiting up to {} ms for {} tasks", wait.toMillis(), pool.unfinished());
        boolean finished = pool.finish(Deadline.in(wait));
        log.info("closing the pool");
        pool.abort();
        if (finished) {
            log.info("graceful shutdown finished");
        }
    }
}
