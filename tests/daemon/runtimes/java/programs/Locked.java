/** Locked MILLISECONDS: holds a monitor for that long, while another thread waits to enter it. */
public class Locked {
    static final Object LOCK = new Object();

    static void lookUp() {
        synchronized (LOCK) {
            System.out.println("entered");
        }
    }

    public static void main(String[] arguments) throws Exception {
        Thread waiter = new Thread(Locked::lookUp);
        Thread.sleep(300);
        synchronized (LOCK) {
            waiter.start();
            while (waiter.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            System.out.println("held");
            Thread.sleep(Long.parseLong(arguments[0]));
        }
    }
}
