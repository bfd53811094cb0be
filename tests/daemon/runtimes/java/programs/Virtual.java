/** Spins in a virtual thread, before and after it has been off its carrier. It needs Java 21. */
public class Virtual {
    static volatile long sink;

    static void spin() {
        long x = sink;
        for (long i = 0; i < 60_000_000; i++) x = x * 31 + (x >> 7);
        sink = x;
    }

    static void fresh() {
        spin();
    }

    static void resumed(int depth) {
        if (depth > 0) {
            resumed(depth - 1);
        } else {
            java.util.concurrent.locks.LockSupport.parkNanos(5_000_000);
            spin();
        }
    }

    public static void main(String[] arguments) throws Exception {
        Runnable task = () -> {
            fresh();
            resumed(20);
        };
        Object thread = Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        ((Thread) thread).join();
    }
}
