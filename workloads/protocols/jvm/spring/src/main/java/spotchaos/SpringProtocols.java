package spotchaos;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.socket.CloseStatus;
import org.springframework.web.socket.TextMessage;
import org.springframework.web.socket.WebSocketSession;
import org.springframework.web.socket.config.annotation.EnableWebSocket;
import org.springframework.web.socket.config.annotation.WebSocketConfigurer;
import org.springframework.web.socket.config.annotation.WebSocketHandlerRegistry;
import org.springframework.web.socket.handler.TextWebSocketHandler;

/** Spring Boot on Tomcat, with slow answers at /work and a WebSocket that echoes at /echo. */
@SpringBootApplication
@RestController
@EnableWebSocket
public class SpringProtocols extends TextWebSocketHandler implements WebSocketConfigurer {
  private final Set<WebSocketSession> sessions = ConcurrentHashMap.newKeySet();

  @Value("${close-sockets:false}")
  boolean closeSockets;

  /** Takes longer than a busy JVM needs to stop, so that only a drain can save it. */
  @GetMapping("/work")
  String work() throws InterruptedException {
    Thread.sleep(ThreadLocalRandom.current().nextInt(2500, 3500));
    return "ok";
  }

  @Override
  public void registerWebSocketHandlers(WebSocketHandlerRegistry registry) {
    registry.addHandler(this, "/echo");
  }

  @Override
  protected void handleTextMessage(WebSocketSession session, TextMessage message) throws IOException {
    try {
      session.sendMessage(message);
    } catch (IllegalStateException _) {
      // The message crossed our close frame.
    }
  }

  @Override
  public void afterConnectionEstablished(WebSocketSession session) {
    sessions.add(session);
  }

  @Override
  public void afterConnectionClosed(WebSocketSession session, CloseStatus status) {
    sessions.remove(session);
  }

  /** Spring Boot's graceful stop sends no close frame. This event comes before it. */
  @EventListener(ContextClosedEvent.class)
  void sayGoodbye() throws IOException {
    if (closeSockets) {
      for (var session : sessions) {
        session.close(CloseStatus.GOING_AWAY);
      }
    }
  }

  static void main(String[] arguments) {
    SpringApplication.run(SpringProtocols.class, arguments);
  }
}
