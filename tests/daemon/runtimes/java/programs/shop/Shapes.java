package shop;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Shapes LIBRARY: reaches `spin` in many ways, and prints the JVM's own trace of each. */
public class Shapes {
    static volatile long sink;

    static void spin(int rounds) {
        long x = sink;
        for (long i = 0; i < rounds * 1000L; i++) x = x * 31 + (x >> 7);
        sink = x;
    }

    static final int ROUNDS = Integer.getInteger("rounds", 15_000);

    static void work(int parts) {
        StringBuilder trace = new StringBuilder();
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            trace.append(frame.getClassName()).append('.').append(frame.getMethodName());
            trace.append(':').append(Math.max(frame.getLineNumber(), 0)).append(';');
        }
        byte[] line = (trace + "\n").getBytes(java.nio.charset.StandardCharsets.UTF_8);
        System.out.write(line, 0, line.length);
        spin(parts * ROUNDS);
    }

    static void three() {
        work(3);
    }

    static void one() {
        work(1);
    }

    static class Cart {
        synchronized void total() {
            work(1);
        }
    }

    static void größe𝒳() {
        work(1);
    }

    static void descend(int depth) {
        if (depth == 0) work(1);
        else descend(depth - 1);
    }

    static native void throughC();

    static void calledByC() {
        work(1);
    }

    public static void reflected() {
        work(1);
    }

    static void handled() {
        work(1);
    }

    static class Base {
        void act() throws Exception {
            Class.forName("shop.Shapes$Derived").getDeclaredConstructor().newInstance();
            work(1);
        }
    }

    /** Loading it deoptimises the code that took `Base.act` for the only one. */
    static class Derived extends Base {
        @Override
        void act() {}
    }

    static void deoptimised(Base base) throws Exception {
        base.act();
    }

    public static void main(String[] arguments) throws Throwable {
        System.load(arguments[0]);
        for (int i = 0; i < 300; i++) spin(10);
        for (int i = 0; i < 2; i++) {
            three();
            one();
        }
        new Cart().total();
        größe𝒳();
        descend(1000);
        throughC();
        Shapes.class.getMethod("reflected").invoke(null);
        MethodType type = MethodType.methodType(void.class);
        MethodHandles.lookup().findStatic(Shapes.class, "handled", type).invokeExact();
        deoptimised(new Base());
        Thread thread = new Thread(() -> work(1));
        thread.start();
        thread.join();
    }
}
