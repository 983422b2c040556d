import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The smallest JVM service that drains before it exits: the JDK's own server, and no dependencies. */
public final class Service {
    /** Each pooled client in use gets this long to send once more and be told to close. */
    private static final long LINGER_MS = 2000;
    private static final byte[] BODY = {'O', 'K', '\n'};

    private final ScheduledExecutorService workers = Executors.newScheduledThreadPool(2);
    /** One party for each open request, and one for the shutdown hook. */
    private final Phaser open = new Phaser(1);
    private volatile boolean draining;

    void main() throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        // Past its default of 200, the server closes pooled connections without telling their clients.
        System.setProperty("sun.net.httpserver.maxIdleConnections", "20000");
        String host = System.getenv().getOrDefault("HOST", "127.0.0.1");
        int port = Integer.parseInt(System.getenv().getOrDefault("PORT", "8080"));

        HttpServer server = HttpServer.create(new InetSocketAddress(host, port), 2048);
        server.setExecutor(workers);
        server.createContext("/", exchange -> answerAfter(0, exchange));
        server.createContext("/work", exchange -> answerAfter(milliseconds(exchange), exchange));
        Runtime.getRuntime().addShutdownHook(new Thread(this::drain));
        server.start();
        System.out.println("listening on port " + server.getAddress().getPort());
    }

    private static long milliseconds(HttpExchange exchange) {
        String query = exchange.getRequestURI().getQuery();
        return query == null ? 0 : Long.parseLong(query.replace("ms=", ""));
    }

    private void answerAfter(long milliseconds, HttpExchange exchange) {
        open.register();
        workers.schedule(() -> answer(exchange), milliseconds, TimeUnit.MILLISECONDS);
    }

    private void answer(HttpExchange exchange) {
        try (exchange) {
            if (draining) {
                exchange.getResponseHeaders().set("Connection", "close");
            }
            exchange.sendResponseHeaders(200, BODY.length);
            exchange.getResponseBody().write(BODY);
        } catch (IOException failure) {
            System.out.println("a client left: " + failure.getMessage());
        } finally {
            open.arriveAndDeregister();
        }
    }

    /** Prints to System.out, because java.util.logging closes its handlers in a hook that races with this one. */
    private void drain() {
        System.out.println("draining");
        draining = true;
        try {
            Thread.sleep(LINGER_MS);
            open.arriveAndAwaitAdvance();
            System.out.println("shutdown finished");
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
