package spotchaos;

import java.util.concurrent.ThreadLocalRandom;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@RestController
public class OnTomcat {
  @GetMapping("/work")
  String work() throws InterruptedException {
    Thread.sleep(ThreadLocalRandom.current().nextInt(300, 500));
    return "ok";
  }

  static void main(String[] arguments) {
    SpringApplication.run(OnTomcat.class, arguments);
  }
}
