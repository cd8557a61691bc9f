// Programs whose threads wait for one another outside OpenMP. The argument picks one, and -DFIXED
// mends each. They print how long their threads waited, by their own clocks. Needs C++20.
#include "../truth.h"

#include <atomic>
#include <barrier>
#include <condition_variable>
#include <deque>
#include <future>
#include <latch>
#include <map>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#ifdef FIXED
constexpr bool FLAWED = false;
#else
constexpr bool FLAWED = true;
#endif

constexpr int STEPS = 40;
constexpr double PIECE_S = 8e-3;

static std::atomic<double> waited_s;

#define TIMED(...)                     \
    do {                               \
        double began_ = wall_s();      \
        __VA_ARGS__;                   \
        waited_s += wall_s() - began_; \
    } while (0)

NOINLINE static void compute(double pieces)
{
    BURN_CPU(pieces * PIECE_S);
}

// Before a meeting, one thread has nearly all of the work.
static void compute_share()
{
    compute(!FLAWED ? 0.5 : omp_get_thread_num() ? 0.95 : 0.05);
}

#define EACH_STEP _Pragma("omp parallel num_threads(2)") for (int step = 0; step < STEPS; step++)

// Computes with the lock held, where it could do so before.
#define GUARDED(take, release)        \
    EACH_STEP                         \
    {                                 \
        compute(FLAWED ? 0.02 : 0.5); \
        TIMED(take);                  \
        if (FLAWED)                   \
            compute(0.5);             \
        release;                      \
    }

static void posix_barrier()
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, 2);
    EACH_STEP
    {
        compute_share();
        TIMED(pthread_barrier_wait(&barrier)); // CAUSE posix_barrier
    }
}

static void meeting()
{
    std::barrier<> meeting(2);
    EACH_STEP
    {
        compute_share();
        TIMED(meeting.arrive_and_wait()); // CAUSE meeting
    }
}

static void countdown()
{
    std::deque<std::latch> latches;
    for (int step = 0; step < STEPS; step++)
        latches.emplace_back(2);
    EACH_STEP
    {
        compute_share();
        TIMED(latches[step].arrive_and_wait()); // CAUSE countdown
    }
}

// The second thread needs what the first has made.
#define HANDED_OVER(post, wait)            \
    EACH_STEP                              \
    {                                      \
        if (omp_get_thread_num() == 0) {   \
            compute(FLAWED ? 0.95 : 0.48); \
            post;                          \
        } else {                           \
            compute(FLAWED ? 0.05 : 0.5);  \
            TIMED(wait);                   \
        }                                  \
    }

static void posix_condition()
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    int made = 0;
    auto post = [&] {
        pthread_mutex_lock(&mutex);
        made++;
        pthread_mutex_unlock(&mutex);
        pthread_cond_signal(&changed);
    };
    auto wait = [&](int step) {
        pthread_mutex_lock(&mutex);
        while (made <= step)
            pthread_cond_wait(&changed, &mutex); // CAUSE posix_condition
        pthread_mutex_unlock(&mutex);
    };
    HANDED_OVER(post(), wait(step))
}

static void cpp_condition()
{
    std::mutex mutex;
    std::condition_variable changed;
    int made = 0;
    auto post = [&] {
        std::lock_guard held(mutex);
        made++;
        changed.notify_one();
    };
    auto wait = [&](int step) {
        std::unique_lock held(mutex);
        changed.wait(held, [&] { return made > step; }); // CAUSE cpp_condition
    };
    HANDED_OVER(post(), wait(step))
}

static void cpp_future()
{
    std::vector<std::promise<int>> promises(STEPS);
    HANDED_OVER(promises[step].set_value(1), promises[step].get_future().get()) // CAUSE cpp_future
}

static void atomic_wait()
{
    std::atomic<int> made{0};
    HANDED_OVER((made++, made.notify_one()), made.wait(step)) // CAUSE atomic_wait
}

static void posix_rwlock()
{
    pthread_rwlock_t rw = PTHREAD_RWLOCK_INITIALIZER;
    GUARDED(pthread_rwlock_wrlock(&rw), pthread_rwlock_unlock(&rw)) // CAUSE posix_rwlock
}

static void shared_mutex()
{
    std::shared_mutex mutex;
    GUARDED(mutex.lock(), mutex.unlock()) // CAUSE shared_mutex
}

static void posix_spin_lock()
{
    pthread_spinlock_t lock;
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    GUARDED(pthread_spin_lock(&lock), pthread_spin_unlock(&lock)) // CAUSE posix_spin_lock
}

static void posix_semaphore()
{
    sem_t slots;
    sem_init(&slots, 0, 1);
    GUARDED(sem_wait(&slots), sem_post(&slots)) // CAUSE posix_semaphore
}

static void permits()
{
    std::counting_semaphore<4> slots(0);
    HANDED_OVER(slots.release(), slots.acquire()) // CAUSE permits
}

static void atomic_flag()
{
    std::atomic_flag busy;
    GUARDED(while (busy.test_and_set()){}, busy.clear()) // CAUSE atomic_flag
}

static void yielding()
{
    static std::atomic<int> made{0};
    HANDED_OVER(made++, while (made <= step) std::this_thread::yield()) // CAUSE yielding
}

// A thread of the program's own pool sleeps throughout, after a region of its own.
static void idle_pool()
{
    std::promise<void> stop;
    std::thread pool([&] {
#pragma omp parallel num_threads(1)
        compute(0.1);
        stop.get_future().wait();
    });
    EACH_STEP
    compute(0.5);
    stop.set_value();
    pool.join();
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> programs = {{"posix_barrier", posix_barrier},
                                                        {"meeting", meeting},
                                                        {"countdown", countdown},
                                                        {"posix_condition", posix_condition},
                                                        {"cpp_condition", cpp_condition},
                                                        {"cpp_future", cpp_future},
                                                        {"atomic_wait", atomic_wait},
                                                        {"posix_rwlock", posix_rwlock},
                                                        {"shared_mutex", shared_mutex},
                                                        {"posix_spin_lock", posix_spin_lock},
                                                        {"posix_semaphore", posix_semaphore},
                                                        {"permits", permits},
                                                        {"atomic_flag", atomic_flag},
                                                        {"yielding", yielding},
                                                        {"idle_pool", idle_pool}};
    if (argc != 2)
        return 2;
    programs.at(argv[1])();
    truth("waited_s", waited_s);
}
