// Scenes SCENE: one kind of work or of waiting. The tests find lines by their comments.
package scenes;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntUnaryOperator;

public class Scenes {
    static final RuntimeException REFUSAL = new RuntimeException();
    static final IntUnaryOperator[] STEPS = {x -> x + 1, x -> x * 3, x -> x ^ 5};
    static long sum;
    static Object kept;

    static void repeat(Runnable work) {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        for (long end = clock.getCurrentThreadCpuTime() + 1_000_000_000L; clock.getCurrentThreadCpuTime() < end;)
            work.run();
    }

    static void search(List<String> words) {
        for (int n = 0; n < 20; n++) {
            String wanted = "missing " + n;

            if (words.contains(wanted)) sum++; // search
        }
    }

    static void copy(byte[] from, byte[] to) {
        for (int n = 1; n < 99; n++) System.arraycopy(from, n, to, 0, from.length - n); // copy
    }

    // Each is called by the one before it alone, so that any other stack is a wrong one.
    static int link0(int x) { return link1(x) + link1(x + 1); }
    static int link1(int x) { try { return link2(x, 1, 2, 3, 4, 5, 6, 7); } catch (RuntimeException e) { return 0; } }
    static int link2(int x, int a, int b, int c, int d, int e, int f, int g) { int y = x + a; return link3(y) + g; }
    static synchronized int link3(int x) { return link4(x) + 2; }
    static int link4(int x) { return link5(x) + 3; }
    static int link5(int x) {
        if (x % 256 == 0) throw REFUSAL;
        return STEPS[x % 3].applyAsInt(x) + (x % 64 == 0 ? new int[x].hashCode() : 0);
    }

    static class Table {
        static {
            Scenes.fill();
        }
    }

    static void fill() {
        repeat(() -> sum += Long.toString(sum).length());
    }

    static void allocate(Object[] recent) {
        for (int n = 0; n < recent.length; n++) recent[n] = new byte[100]; // allocate
    }

    static void nap() throws InterruptedException {
        for (int n = 0; n < 20; n++) Thread.sleep(100); // nap
    }

    static void handle(List<String> words) {
        search(words); // handle
    }

    // It works on a pool's thread until its input ends, and the pool's other thread has nothing to do.
    static void serve(List<String> words) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        pool.submit(() -> {}).get();
        pool.execute(() -> {
            while (!pool.isShutdown()) handle(words);
        });
        System.out.println("ready");
        System.out.println(new BufferedReader(new InputStreamReader(System.in)).readLine()); // read
        pool.shutdown();
    }

    public static void main(String[] arguments) throws Exception {
        List<String> words = new ArrayList<>();
        for (int n = 0; n < 20000; n++) words.add("present " + n);
        byte[] from = new byte[1 << 18], to = new byte[from.length];
        Object[] recent = new Object[200000];
        switch (arguments[0]) {
        case "search" -> repeat(() -> search(words));
        case "copy" -> repeat(() -> copy(from, to));
        case "links" -> repeat(() -> { for (int n = 0; n < 999; n++) sum += link0(n); });
        case "initialise" -> kept = new Table(); // initialise
        case "allocate" -> { for (int n = 0; n < 30; n++) allocate(recent); } // nearly all of it is collecting
        case "nap" -> nap();
        default -> serve(words);
        }
    }
}
