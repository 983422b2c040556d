package example.orders;

import java.util.List;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile("!no-database")
class OrdersController {
    public record Order(long id, String item, int quantity) {}

    private final JdbcClient database;

    OrdersController(JdbcClient database) {
        this.database = database;
    }

    @GetMapping("/orders")
    List<Order> orders() {
        return database.sql("SELECT id, item, quantity FROM orders ORDER BY id").query(Order.class).list();
    }
}
