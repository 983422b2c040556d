package spotchaos.gateway;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Counts each request from its arrival until its answer is written, which is later than the end of its task.
 * Spring flushes a body to the socket before the request completes.
 */
@Component
final class OpenRequests extends OncePerRequestFilter {
    private int open;
    private volatile boolean closingConnections;

    /**
     * Routing moves only new connections. A pooled one stays with this pod until an answer tells the client to close
     * it; closing it unasked would lose a request that is on its way.
     */
    void startClosingConnections() {
        closingConnections = true;
    }

    /** False where the deadline came first. */
    synchronized boolean awaitNone(Deadline deadline) throws InterruptedException {
        while (open > 0 && deadline.nanosLeft() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline.nanosLeft());
        }
        return open == 0;
    }

    synchronized int count() {
        return open;
    }

    synchronized void arrived() {
        open++;
    }

    synchronized void answered() {
        if (--open == 0) {
            notifyAll();
        }
    }

    /** An asynchronous answer is written in a second dispatch, and only then is it known whether to close. */
    @Override
    protected boolean shouldNotFilterAsyncDispatch() {
        return false;
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (closingConnections) {
            response.setHeader("Connection", "close");
        }
        if (isAsyncDispatch(request)) {
            chain.doFilter(request, response);
            return;
        }
        arrived();
        try {
            chain.doFilter(request, response);
        } finally {
            if (request.isAsyncStarted()) {
                request.getAsyncContext().addListener(new Completion());
            } else {
                answered();
            }
        }
    }

    /** The container calls onComplete after a timeout or an error too. */
    private final class Completion implements AsyncListener {
        @Override
        public void onComplete(AsyncEvent event) {
            answered();
        }

        @Override
        public void onStartAsync(AsyncEvent event) {
            event.getAsyncContext().addListener(this);
        }

        @Override
        public void onTimeout(AsyncEvent event) {}

        @Override
        public void onError(AsyncEvent event) {}
    }
}
