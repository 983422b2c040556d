package spotchaos.gateway;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class TaskController {
    private final TaskPool pool;
    private final Duration taskTime;
    private final ApplicationAvailability availability;

    TaskController(TaskPool pool, Settings settings, ApplicationAvailability availability) {
        this.pool = pool;
        this.taskTime = settings.taskTime();
        this.availability = availability;
    }

    @GetMapping("/tasks")
    CompletableFuture<ResponseEntity<String>> runTask() {
        return pool.submit(() -> Thread.sleep(taskTime)).handle((_, failure) -> answer(failure == null));
    }

    /** Spring turns this to "refusing traffic" just before the shutdown hook runs. */
    @GetMapping("/ready")
    ResponseEntity<String> ready() {
        return answer(availability.getReadinessState() == ReadinessState.ACCEPTING_TRAFFIC);
    }

    private static ResponseEntity<String> answer(boolean ok) {
        HttpStatus status = ok ? HttpStatus.OK : HttpStatus.SERVICE_UNAVAILABLE;
        return ResponseEntity.status(status).contentType(MediaType.TEXT_PLAIN).body(status.getReasonPhrase() + "\n");
    }
}
