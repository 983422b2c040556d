package spotchaos.gateway;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A bounded executor with a backlog, which knows whom it still owes a result. */
final class TaskPool {
    interface Task {
        void run() throws InterruptedException;
    }

    private final ThreadPoolExecutor executor;
    private final Set<CompletableFuture<Void>> owed = ConcurrentHashMap.newKeySet();

    TaskPool(int workers, int backlog) {
        executor = new ThreadPoolExecutor(workers, workers, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(backlog));
    }

    /** The result fails at once where the backlog is full or the pool takes no more. */
    CompletableFuture<Void> submit(Task task) {
        CompletableFuture<Void> result = new CompletableFuture<>();
        owed.add(result);
        result.whenComplete((_, _) -> owed.remove(result));
        try {
            executor.execute(() -> run(task, result));
        } catch (RejectedExecutionException rejection) {
            result.completeExceptionally(rejection);
        }
        return result;
    }

    private static void run(Task task, CompletableFuture<Void> result) {
        try {
            task.run();
            result.complete(null);
        } catch (InterruptedException _) {
            // Only abort() interrupts, and its caller decides what becomes of the result.
            Thread.currentThread().interrupt();
        } catch (RuntimeException failure) {
            result.completeExceptionally(failure);
        }
    }

    int unfinished() {
        return owed.size();
    }

    /** Takes no more tasks, and waits for those that it has. False where the deadline came first. */
    boolean finish(Deadline deadline) throws InterruptedException {
        executor.shutdown();
        return executor.awaitTermination(deadline.nanosLeft(), TimeUnit.NANOSECONDS);
    }

    /** Takes no more tasks, and drops those that it has. Returns the results that nobody will now complete. */
    List<CompletableFuture<Void>> abort() {
        executor.shutdownNow();
        return List.copyOf(owed);
    }
}
