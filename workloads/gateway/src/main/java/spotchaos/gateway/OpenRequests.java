package spotchaos.gateway;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/**
 * Counts each request from its arrival until its answer is written, which is later than the end of its task.
 * Spring flushes a body to the socket before the request completes.
 */
@Component
final class OpenRequests extends OncePerRequestFilter {
    // A set and not a counter: Tomcat can complete a request twice when its client has hung up.
    private final Set<Ticket> open = new HashSet<>();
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
        while (!open.isEmpty() && deadline.nanosLeft() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline.nanosLeft());
        }
        return open.isEmpty();
    }

    synchronized int count() {
        return open.size();
    }

    synchronized Ticket arrived() {
        Ticket ticket = new Ticket();
        open.add(ticket);
        return ticket;
    }

    synchronized void answered(Ticket ticket) {
        open.remove(ticket);
        if (open.isEmpty()) {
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
        Ticket ticket = arrived();
        try {
            chain.doFilter(request, response);
        } finally {
            if (request.isAsyncStarted()) {
                request.getAsyncContext().addListener(ticket);
            } else {
                answered(ticket);
            }
        }
    }

    /** One open request. The container calls onComplete after a timeout or an error too. */
    final class Ticket implements AsyncListener {
        @Override
        public void onComplete(AsyncEvent event) {
            answered(this);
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
