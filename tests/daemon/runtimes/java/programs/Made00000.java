/** The template of the classes that Churn makes. */
public class Made00000 implements Runnable {
    public void run() {
        Churn.mark0();
    }
}
