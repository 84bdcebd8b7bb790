// SPDX-License-Identifier: GPL-2.0-or-later
// usage: Changing reload FOLDER... | Changing unsafe. What was true of some code stops being so.
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.function.IntConsumer;

public final class Changing {
    static final class Totals {
        @jdk.internal.vm.annotation.Contended volatile long read;
    }

    static void runBoth(IntConsumer batch, double seconds) throws InterruptedException {
        long end = System.nanoTime() + (long) (seconds * 1e9);
        Thread first = new Thread(() -> Sharing.work(batch, 0, end));
        Thread second = new Thread(() -> Sharing.work(batch, 1, end));
        first.start();
        second.start();
        first.join();
        second.join();
    }

    // Each folder has a class Plugin, and each is unloaded before the next takes its place.
    static void runPlugin(String folder) throws Exception {
        URL[] path = {Path.of(folder).toUri().toURL()};
        try (var loader = new URLClassLoader(path, null)) {
            runBoth((IntConsumer) loader.loadClass("Plugin").getConstructor().newInstance(), 0.35);
        }
    }

    static void add(jdk.internal.misc.Unsafe unsafe, Object object, long offset) {
        for (int i = 0; i < Sharing.BATCH; i++) {
            unsafe.getAndAddLong(object, offset, 1);
        }
    }

    // One call serves an array, and then an object's padding, which the recorder cannot make out.
    static void runUnsafe() throws InterruptedException {
        var unsafe = jdk.internal.misc.Unsafe.getUnsafe();
        long read = unsafe.objectFieldOffset(Totals.class, "read");
        long[] apart = new long[64];
        Totals totals = new Totals();
        runBoth(side -> add(unsafe, apart, 64 + 256 * side), 0.3);
        runBoth(side -> add(unsafe, totals, (read & ~31L) - 32 + 8 * side), 0.4);
    }

    public static void main(String[] args) throws Exception {
        if (args[0].equals("unsafe")) {
            runUnsafe();
        }
        for (int i = 1; i < args.length; i++) {
            runPlugin(args[i]);
            for (int j = 0; j < 3; j++) {
                System.gc();
                Thread.sleep(30);
            }
        }
    }
}
