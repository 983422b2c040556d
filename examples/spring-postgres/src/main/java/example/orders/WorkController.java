package example.orders;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** An endpoint as slow as the caller asks, to have requests open at the stop signal. */
@RestController
class WorkController {
    @GetMapping("/work")
    String work(@RequestParam(defaultValue = "0") long ms) throws InterruptedException {
        Thread.sleep(ms);
        return "OK\n";
    }
}
