package example.jobs;

import static java.util.stream.Collectors.joining;

import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Each second, sends a job to each partition, and logs the offsets that the broker holds for the workers. */
public final class Producer {
    void main() throws InterruptedException {
        Map<String, Object> settings = Map.of("bootstrap.servers", Jobs.BROKER, "max.block.ms", 300_000);
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
                var admin = Admin.create(Map.of("bootstrap.servers", Jobs.BROKER))) {
            while (true) {
                var partitions = producer.partitionsFor(Jobs.TOPIC);
                for (var each : partitions) {
                    producer.send(new ProducerRecord<>(Jobs.TOPIC, each.partition(), null, "work"));
                    Thread.sleep(1000 / partitions.size());
                }
                logCommitted(admin);
            }
        }
    }

    private static void logCommitted(Admin admin) throws InterruptedException {
        var askedAt = System.currentTimeMillis();
        try {
            var committed = admin.listConsumerGroupOffsets(Jobs.GROUP).partitionsToOffsetAndMetadata().get();
            var offsets = committed.entrySet().stream()
                    .map(each -> "\"" + each.getKey().partition() + "\": " + each.getValue().offset())
                    .sorted()
                    .collect(joining(", "));
            IO.println("{\"ms\": " + askedAt + ", \"committed\": {" + offsets + "}}");
        } catch (ExecutionException error) {
            IO.println("no offsets: " + error.getCause());
        }
    }
}
