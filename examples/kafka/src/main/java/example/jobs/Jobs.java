package example.jobs;

/** Where the jobs are. */
final class Jobs {
    static final String BROKER = System.getenv().getOrDefault("BROKER", "127.0.0.1:9092");
    static final String TOPIC = "jobs";
    static final String GROUP = "workers";

    private Jobs() {}
}
