package spotchaos;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.concurrent.ThreadLocalRandom;

@Path("/work")
public class OnQuarkus {
  @GET
  public String work() throws InterruptedException {
    Thread.sleep(ThreadLocalRandom.current().nextInt(300, 500));
    return "ok";
  }
}
