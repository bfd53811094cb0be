/** Calls ROUNDS: does little but call and return. Each method has only one caller. */
public class Calls {
    interface Step {
        int take(int x);
    }

    static final int[] FROM = new int[200], TO = new int[200];
    static final Object[] KEPT = new Object[64];

    static class First implements Step {
        public int take(int x) {
            return add(x) + 1;
        }
    }

    static class Second implements Step {
        public int take(int x) {
            return copy(x) + 2;
        }
    }

    static class Third implements Step {
        public int take(int x) {
            return allocate(x) + 3;
        }
    }

    static int add(int x) {
        return x + 7;
    }

    static int copy(int x) {
        System.arraycopy(FROM, 0, TO, 0, 100 + (x & 63));
        return x;
    }

    static int allocate(int x) {
        KEPT[x & 63] = new int[4];
        return x;
    }

    static int round(Step[] steps, int x) {
        for (Step step : steps) x = step.take(x);
        return x;
    }

    public static void main(String[] arguments) {
        Step[] steps = {new First(), new Second(), new Third()};
        int x = 0;
        for (long left = Long.parseLong(arguments[0]); left > 0; left--) x = round(steps, x);
        System.out.println(x);
    }
}
