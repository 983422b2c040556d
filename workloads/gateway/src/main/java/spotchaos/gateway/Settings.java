package spotchaos.gateway;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Name;
import org.springframework.boot.convert.DurationUnit;

/** The defaults are in application.properties. */
@ConfigurationProperties("gateway")
record Settings(int workers, int backlog, Duration taskTime, Shutdown shutdown) {
    enum Hook { DEADLINE, INCIDENT }

    record Shutdown(
            Hook hook,
            @DurationUnit(ChronoUnit.SECONDS) Duration deadline,
            @DurationUnit(ChronoUnit.SECONDS) Duration deregister,
            @DurationUnit(ChronoUnit.SECONDS) Duration failFast,
            @DurationUnit(ChronoUnit.SECONDS) @Name("wait") Duration incidentWait) {

        DeadlineHook.Budget budget() {
            return new DeadlineHook.Budget(deadline, deregister, failFast);
        }
    }
}
