package spotchaos.gateway;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.slf4j.LoggerFactory;

@Timeout(60)
class DeadlineHookTest {
    private static final TaskPool.Task ENDLESS = () -> new CountDownLatch(1).await();

    private final TaskPool pool = new TaskPool(1, 2);
    private final OpenRequests requests = new OpenRequests();
    private final Logger logger = (Logger) LoggerFactory.getLogger(DeadlineHook.class);
    private final ListAppender<ILoggingEvent> log = new ListAppender<>();

    @BeforeEach
    void captureTheLog() {
        log.start();
        logger.setAdditive(false);
        logger.addAppender(log);
    }

    @AfterEach
    void cleanUp() {
        logger.detachAppender(log);
        pool.abort();
    }

    @Test
    void servesWhatArrivesDuringTheDrainAndThenFinishes() throws InterruptedException {
        OpenRequests.Ticket slow = requests.arrived();
        Thread hook = new Thread(hook(ofMinutes(5))::stop);
        hook.start();
        while (hook.getState() != Thread.State.TIMED_WAITING && hook.isAlive()) {
            Thread.yield();
        }
        request(() -> {}).join();
        assertEquals(List.of(), markers());

        requests.answered(slow);
        hook.join();
        assertEquals(List.of("shutdown finished"), markers());
    }

    @Test
    void failsRunningAndQueuedTasksFastWhenTheDrainRunsOut() {
        List<CompletableFuture<Void>> results = List.of(request(ENDLESS), request(ENDLESS), request(ENDLESS));
        hook(ofMillis(50)).stop();
        assertTrue(results.stream().allMatch(Future::isCancelled));
        assertEquals(0, requests.count());
        assertEquals(List.of("fail-fast triggered"), markers());
    }

    @Test
    void anUnwrittenAnswerIsNotAFinishedShutdown() {
        requests.arrived();
        hook(ofMillis(50)).stop();
        assertEquals(List.of("fail-fast triggered"), markers());
    }

    @Test
    void aRequestThatCompletesTwiceHidesNoOther() {
        requests.arrived();
        OpenRequests.Ticket hungUp = requests.arrived();
        hungUp.onComplete(null);
        hungUp.onComplete(null);
        assertEquals(1, requests.count());
    }

    @Test
    void aTaskWhoseClientLeftIsNotAFinishedShutdown() {
        pool.submit(ENDLESS);
        hook(ofMillis(50)).stop();
        assertEquals(List.of("fail-fast triggered"), markers());
    }

    @Test
    void aFullBacklogFailsOnlyTheNewTask() {
        List<CompletableFuture<Void>> held = List.of(request(ENDLESS), request(ENDLESS), request(ENDLESS));
        assertTrue(request(ENDLESS).isCompletedExceptionally());
        assertFalse(held.stream().anyMatch(Future::isDone));
    }

    @Test
    void stagesThatLeaveNoTimeToDrainAreRefused() {
        assertThrows(
                IllegalArgumentException.class, () -> new DeadlineHook.Budget(ofMillis(5), ofMillis(2), ofMillis(3)));
    }

    private DeadlineHook hook(Duration deadline) {
        return new DeadlineHook(new DeadlineHook.Budget(deadline, ZERO, ofMillis(10)), pool, requests);
    }

    private CompletableFuture<Void> request(TaskPool.Task task) {
        OpenRequests.Ticket ticket = requests.arrived();
        CompletableFuture<Void> result = pool.submit(task);
        result.whenComplete((_, _) -> requests.answered(ticket));
        return result;
    }

    private List<String> markers() {
        return List.copyOf(log.list).stream()
                .map(event -> event.getFormattedMessage().split(":")[0])
                .filter(line -> line.equals("shutdown finished") || line.equals("fail-fast triggered"))
                .toList();
    }
}
