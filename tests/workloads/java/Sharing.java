// SPDX-License-Identifier: GPL-2.0-or-later
// usage: Sharing CASE SECONDS. Two threads share data in the way that CASE names.
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntConsumer;

public final class Sharing {
    static final int BATCH = 1000;
    static volatile int left, right;
    static volatile Object garbage;

    static final class Pair {
        volatile int a, b;
    }

    static final class ContendedPair {
        @jdk.internal.vm.annotation.Contended volatile int a;
        volatile int b;
    }

    static class Consumer {
        volatile int head;
    }

    static final class Queue extends Consumer {
        volatile int tail;
    }

    static final class Cell {
        volatile int value;
    }

    static void countA(Pair pair) {
        for (int i = 0; i < BATCH; i++) {
            pair.a++;
        }
    }

    static void countB(Pair pair) {
        for (int i = 0; i < BATCH; i++) {
            pair.b++;
        }
    }

    static IntConsumer pairs(boolean makesGarbage) {
        Pair pair = new Pair();
        return side -> {
            if (side == 0) {
                countA(pair);
            } else {
                countB(pair);
            }
            if (makesGarbage) {
                garbage = new byte[1 << 11];
            }
        };
    }

    static IntConsumer repeated(IntConsumer step) {
        return side -> {
            for (int i = 0; i < BATCH; i++) {
                step.accept(side);
            }
        };
    }

    static IntConsumer queue() {
        Queue queue = new Queue();
        return repeated(side -> {
            if (side == 0) {
                queue.head++;
            } else {
                queue.tail++;
            }
        });
    }

    static IntConsumer contended() {
        ContendedPair pair = new ContendedPair();
        return repeated(side -> {
            if (side == 0) {
                pair.a++;
            } else {
                pair.b++;
            }
        });
    }

    static IntConsumer statics() {
        return repeated(side -> {
            if (side == 0) {
                left++;
            } else {
                right++;
            }
        });
    }

    static IntConsumer array(int step) {
        var counts = new java.util.concurrent.atomic.AtomicLongArray(64);
        return repeated(side -> {
            counts.incrementAndGet(16 + step * side);
            counts.incrementAndGet(16 + step * (2 + side));
        });
    }

    static IntConsumer cells() {
        Cell[] cells = {new Cell(), new Cell(), new Cell(), new Cell()};
        return repeated(side -> {
            cells[side].value++;
            cells[2 + side].value++;
        });
    }

    static IntConsumer atomic() {
        AtomicLong total = new AtomicLong();
        return repeated(side -> total.incrementAndGet());
    }

    static IntConsumer random() {
        var random = new java.util.Random();
        return repeated(side -> random.nextInt());
    }

    static IntConsumer monitor() {
        Cell cell = new Cell();
        return repeated(side -> {
            synchronized (cell) {
                cell.value = side;
            }
            for (int i = 0; i < 4; i++) {
                Thread.onSpinWait();
            }
        });
    }

    static IntConsumer lock() {
        ReentrantLock lock = new ReentrantLock();
        return repeated(side -> {
            if (lock.tryLock()) {
                lock.unlock();
            }
        });
    }

    static IntConsumer choose(String name) {
        return switch (name) {
            case "fields" -> pairs(false);
            case "collections" -> pairs(true);
            case "contended" -> contended();
            case "queue" -> queue();
            case "statics" -> statics();
            case "array" -> array(1);
            case "spaced" -> array(8);
            case "objects" -> cells();
            case "atomic" -> atomic();
            case "random" -> random();
            case "monitor" -> monitor();
            case "lock" -> lock();
            default -> throw new IllegalArgumentException(name);
        };
    }

    // Threads that a collection wakes together often stay on one CPU, so each takes its own.
    static void pin(int side) {
        try {
            var self = java.nio.file.Path.of("/proc/thread-self").toRealPath();
            String status = java.nio.file.Files.readString(self.resolve("status"));
            String mask = status.split("Cpus_allowed:\\s*")[1].split("\n")[0].replace(",", "");
            var cpus = new java.math.BigInteger(mask, 16);
            int cpu = side == 0 ? cpus.getLowestSetBit() : cpus.bitLength() - 1;
            new ProcessBuilder("taskset", "-pc", "" + cpu, "" + self.getFileName()).start().waitFor();
        } catch (java.io.IOException | InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    static void work(IntConsumer batch, int side, long end) {
        pin(side);
        while (System.nanoTime() < end) {
            batch.accept(side);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        IntConsumer batch = choose(args[0]);
        long end = System.nanoTime() + (long) (Double.parseDouble(args[1]) * 1e9);
        Thread other = new Thread(() -> work(batch, 1, end));
        other.start();
        work(batch, 0, end);
        other.join();
    }
}
