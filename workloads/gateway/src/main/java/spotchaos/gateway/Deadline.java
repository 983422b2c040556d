package spotchaos.gateway;

import java.time.Duration;

/** A moment on the monotonic clock. Waits that share one cannot add up to more than it allows. */
record Deadline(long nanoTime) {
    static Deadline in(Duration time) {
        return new Deadline(System.nanoTime() + time.toNanos());
    }

    Deadline minus(Duration time) {
        return new Deadline(nanoTime - time.toNanos());
    }

    long nanosLeft() {
        return Math.max(0, nanoTime - System.nanoTime());
    }
}
