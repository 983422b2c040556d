package example.jobs;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Polls for jobs, and does them on other threads. It has no shutdown hook, so SIGTERM ends it with jobs open. */
public final class Worker implements ConsumerRebalanceListener {
    private static final boolean AUTO_COMMIT = Boolean.parseBoolean(System.getenv("AUTO_COMMIT"));
    private static final Executor SLOW_WORK = CompletableFuture.delayedExecutor(3, TimeUnit.SECONDS);
    private static final Path READY = Path.of(System.getProperty("java.io.tmpdir"), "ready");

    private record Job(long offset, CompletableFuture<Void> work) {}

    private final Map<TopicPartition, Queue<Job>> open = new HashMap<>();
    private final Map<TopicPartition, OffsetAndMetadata> finished = new HashMap<>();
    private final KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
            Map.of(
                    "bootstrap.servers", Jobs.BROKER,
                    "group.id", Jobs.GROUP,
                    "auto.offset.reset", "earliest",
                    "enable.auto.commit", AUTO_COMMIT,
                    // Lowered from 5 s and 45 s, so that a drill is short and always ends alike.
                    "auto.commit.interval.ms", 500,
                    "session.timeout.ms", 10_000),
            new StringDeserializer(),
            new StringDeserializer());

    void main() throws IOException {
        consumer.subscribe(List.of(Jobs.TOPIC), this);
        while (true) {
            var records = consumer.poll(Duration.ofMillis(250));
            records.forEach(this::start);
            if (!records.isEmpty() && Files.notExists(READY)) {
                Files.createFile(READY);
            }
            if (noteFinished() && !AUTO_COMMIT) {
                consumer.commitAsync(Map.copyOf(finished), null);
            }
        }
    }

    private void start(ConsumerRecord<String, String> record) {
        var id = record.partition() + "-" + record.offset();
        IO.println("accepted job " + id);
        var work = CompletableFuture.runAsync(() -> IO.println("finished job " + id), SLOW_WORK);
        open.computeIfAbsent(new TopicPartition(record.topic(), record.partition()), _ -> new ArrayDeque<>())
                .add(new Job(record.offset(), work));
    }

    /** An offset vouches for all before it, so it moves only up to its partition's oldest open job. */
    private boolean noteFinished() {
        var moved = false;
        for (var partition : open.entrySet()) {
            var jobs = partition.getValue();
            while (!jobs.isEmpty() && jobs.peek().work().isDone()) {
                finished.put(partition.getKey(), new OffsetAndMetadata(jobs.remove().offset() + 1));
                moved = true;
            }
        }
        return moved;
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        open.values().forEach(jobs -> jobs.forEach(job -> job.work().join()));
        noteFinished();
        if (!AUTO_COMMIT) {
            consumer.commitSync(Map.copyOf(finished));
        }
        onPartitionsLost(partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        open.keySet().removeAll(partitions);
        finished.keySet().removeAll(partitions);
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}
}
