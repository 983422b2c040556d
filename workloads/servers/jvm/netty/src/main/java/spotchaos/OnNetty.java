package spotchaos;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

@SpringBootApplication
@RestController
public class OnNetty {
  // Slow, since Netty gives open requests a few seconds even when it is told to stop at once.
  @GetMapping("/work")
  Mono<String> work() {
    return Mono.delay(Duration.ofMillis(ThreadLocalRandom.current().nextInt(6000, 7000))).thenReturn("ok");
  }

  static void main(String[] arguments) {
    SpringApplication.run(OnNetty.class, arguments);
  }
}
