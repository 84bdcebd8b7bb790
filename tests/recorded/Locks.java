// SPDX-License-Identifier: GPL-2.0-or-later
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/** For each kind of lock, one thread sleeps while it has it, and one waits. */
public class Locks {
    final ReentrantLock lock = new ReentrantLock();
    final ReentrantReadWriteLock index = new ReentrantReadWriteLock();
    final StampedLock stamps = new StampedLock();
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

    void rebuild() {
        index.writeLock().lock();
        store();
        index.writeLock().unlock();
    }

    void find() {
        index.readLock().lock();
        index.readLock().unlock();
    }

    void renew() {
        long stamp = stamps.writeLock();
        store();
        stamps.unlockWrite(stamp);
    }

    void check() {
        stamps.unlockRead(stamps.readLock());
    }

    public static void main(String[] arguments) {
        Locks locks = new Locks();
        long end = System.nanoTime() + 1_000_000_000;
        Runnable[] steps = {locks::audit, locks::post, locks::settle, locks::peek,
                            locks::rebuild, locks::find, locks::renew, locks::check};

        for (Runnable step : steps) {
            new Thread(() -> {
                while (System.nanoTime() < end) {
                    step.run();
                    LockSupport.parkNanos(1_000_000);
                }
            }).start();
        }
    }
}
