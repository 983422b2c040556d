package spotchaos.gateway;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;

@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties(Settings.class)
public class Gateway {
    public static void main(String[] args) {
        SpringApplication.run(Gateway.class, args);
    }

    @Bean
    TaskPool taskPool(Settings settings) {
        return new TaskPool(settings.workers(), settings.backlog());
    }

    @Bean
    ShutdownHook shutdownHook(Settings settings, TaskPool pool, OpenRequests requests) {
        Settings.Shutdown shutdown = settings.shutdown();
        return switch (shutdown.hook()) {
            case DEADLINE -> new DeadlineHook(shutdown.budget(), pool, requests);
            case INCIDENT -> new IncidentHook(shutdown.incidentWait(), pool);
        };
    }
}
