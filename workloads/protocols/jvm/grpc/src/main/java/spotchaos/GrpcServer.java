package spotchaos;

import io.grpc.Server;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.grpc.stub.StreamObserver;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** grpc-java's server, with a slow health check. With the argument `shutdown` it drains. */
public class GrpcServer extends HealthGrpc.HealthImplBase {
  @Override
  public void check(HealthCheckRequest request, StreamObserver<HealthCheckResponse> answer) {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(ThreadLocalRandom.current().nextInt(300, 500)));
    answer.onNext(HealthCheckResponse.newBuilder().setStatus(HealthCheckResponse.ServingStatus.SERVING).build());
    answer.onCompleted();
  }

  static void drain(Server server) {
    try {
      server.shutdown().awaitTermination(20, TimeUnit.SECONDS);
    } catch (InterruptedException _) {
      server.shutdownNow();
    }
  }

  static void main(String[] arguments) throws Exception {
    var address = URI.create("//" + System.getenv().getOrDefault("ADDRESS", "127.0.0.1:8080"));
    var server =
        NettyServerBuilder.forAddress(new InetSocketAddress(address.getHost(), address.getPort()))
            .addService(new GrpcServer())
            .addService(ProtoReflectionServiceV1.newInstance())
            .build()
            .start();
    if (arguments[0].equals("shutdown")) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> drain(server)));
    }
    server.awaitTermination();
  }
}
