import java.util.concurrent.locks.LockSupport;

/** Four threads share a lock. For each byte on stdin, recount() holds it for six seconds. */
public class Stock {
    private static long reserved;

    static synchronized void reserve() {
        reserved++;
    }

    static synchronized void recount() throws InterruptedException {
        Thread.sleep(6000);
    }

    static void serve() {
        while (true) {
            reserve();
            LockSupport.parkNanos(50_000_000);
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 4; i++)
            new Thread(Stock::serve).start();
        System.out.println("ready");
        while (System.in.read() >= 0) {
            recount();
            System.out.println("recounted");
        }
    }
}
