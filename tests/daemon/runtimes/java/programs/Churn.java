import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Churn TEMPLATE COUNT: loads, runs and drops that many classes that differ only in their names.
 * Class number N calls `mark` followed by N modulo 3.
 */
public class Churn extends ClassLoader {
    static volatile long sink;

    static void spin() {
        long x = sink;
        for (long i = 0; i < 1_000_000; i++) x = x * 31 + (x >> 7);
        sink = x;
    }

    public static void mark0() {
        spin();
    }

    public static void mark1() {
        spin();
    }

    public static void mark2() {
        spin();
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = Files.readAllBytes(Paths.get(arguments[0]));
        String template = new String(bytes, StandardCharsets.ISO_8859_1);
        for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
            String name = "Made" + (10_000 + i);
            String text = template.replace("Made00000", name).replace("mark0", "mark" + i % 3);
            bytes = text.getBytes(StandardCharsets.ISO_8859_1);
            Class<?> made = new Churn().defineClass(name, bytes, 0, bytes.length);
            ((Runnable) made.getConstructor().newInstance()).run();
            made = null;
            if (i % 4 == 0) System.gc();
        }
    }
}
