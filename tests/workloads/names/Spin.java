/** Spins in one method, and then has jcmd write its perf map if it is asked to. */
public class Spin {
    static long spin(long x) {
        for (int i = 0; i < 100_000; i++) {
            x = x * 31 + (x >> 7);
        }
        return x;
    }

    public static void main(String[] arguments) throws Exception {
        long x = 1;
        for (int i = 0; i < 8_000; i++) {
            x += spin(x);
        }
        String pid = Long.toString(ProcessHandle.current().pid());
        if (arguments.length > 0) {
            new ProcessBuilder("jcmd", pid, "Compiler.perfmap").start().waitFor();
        }
        System.out.println(pid + " " + x);
    }
}
