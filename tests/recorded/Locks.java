// SPDX-License-Identifier: GPL-2.0-or-later
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** For a monitor and for a ReentrantLock, one thread sleeps while it has it, and one waits. */
public class Locks {
    final ReentrantLock lock = new ReentrantLock();
    long total;

    static void store() {
        LockSupport.parkNanos(20_000_000);
    }

    synchronized void audit() {
        store();
    }

    synchronized void post() {
        total++;
    }

    void settle() {
        lock.lock();
        store();
        lock.unlock();
    }

    void peek() {
        lock.lock();
        lock.unlock();
    }

    public static void main(String[] arguments) {
        Locks locks = new Locks();
        long end = System.nanoTime() + 1_000_000_000;

        for (Runnable step : new Runnable[] {locks::audit, locks::post, locks::settle, locks::peek}) {
            new Thread(() -> {
                while (System.nanoTime() < end) {
                    step.run();
                    LockSupport.parkNanos(1_000_000);
                }
            }).start();
        }
    }
}
