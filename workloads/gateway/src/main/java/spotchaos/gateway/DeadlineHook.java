package spotchaos.gateway;

import java.time.Duration;

/** The fix: one deadline, and exactly one of two markers. Each open request is answered, with its result or with 503. */
final class DeadlineHook extends ShutdownHook {
    /**
     * @param total from SIGTERM to the end of the hook. Keep it a few seconds below grace minus preStop.
     * @param deregister how long to keep serving even with nothing open: the longest pause of a pooled client in use.
     * @param failFast kept back at the end, to write the 503s. The drain has all the time before it.
     */
    record Budget(Duration total, Duration deregister, Duration failFast) {
        Budget {
            if (deregister.plus(failFast).compareTo(total) >= 0) {
                throw new IllegalArgumentException("deregister (%d ms) and fail-fast (%d ms) use up all %d ms"
                        .formatted(deregister.toMillis(), failFast.toMillis(), total.toMillis()));
            }
        }
    }

    private final Budget budget;
    private final TaskPool pool;
    private final OpenRequests requests;

    DeadlineHook(Budget budget, TaskPool pool, OpenRequests requests) {
        this.budget = budget;
        this.pool = pool;
        this.requests = requests;
    }

    @Override
    void shutDown() throws InterruptedException {
        Deadline deadline = Deadline.in(budget.total());
        log.info("draining {} open requests, deadline in {} ms", requests.count(), budget.total().toMillis());
        deregister();
        if (drain(deadline.minus(budget.failFast()))) {
            log.info("shutdown finished");
        } else {
            failFast(deadline);
        }
    }

    /** Requests that still arrive are served, and each answer sends its client elsewhere. */
    private void deregister() throws InterruptedException {
        requests.startClosingConnections();
        Thread.sleep(budget.deregister());
    }

    /** The pool stays open until no client waits. It may then still hold tasks whose clients have left. */
    private boolean drain(Deadline deadline) throws InterruptedException {
        return requests.awaitNone(deadline) && pool.finish(deadline) && requests.awaitNone(deadline);
    }

    /** A 503 now lets the client retry elsewhere; silence would cost it its whole timeout. */
    private void failFast(Deadline deadline) throws InterruptedException {
        log.warn("fail-fast triggered: answering {} unfinished tasks with 503", pool.unfinished());
        pool.abort().forEach(result -> result.cancel(false));
        if (!requests.awaitNone(deadline)) {
            log.error("{} requests were still unanswered at the deadline", requests.count());
        }
    }
}
