/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ways in which C++ reaches its data, and the names that they must get. */
#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "watch.h"

namespace app
{
struct Base {
	virtual ~Base() = default;
	long id = 0;
};

class Worker : public Base
{
      public:
	OPAQUE void add();
	long sum = 0;
	static long instances;
};

void Worker::add()
{
	sum++;
	instances++;
	BARRIER();
	id++;
}

long Worker::instances;

template <typename T> struct Slot {
	T value, spare;
};

struct Queue {
	std::atomic<long> head, tail;
	std::mutex lock;
	std::atomic<bool> closed;
};

struct Registry {
	std::array<Slot<int>, 4> slots;
	std::array<std::atomic<long>, 2> ticks;
	std::vector<long> counts;
	std::unique_ptr<Queue> queue;
};

Registry registry;
Worker first;
std::vector<long> totals(4);
std::optional<Slot<int>> spare_slot = Slot<int>();

namespace
{
Queue hidden;
}
} // namespace app

using namespace app;

OPAQUE void touch(void *data)
{
	++*static_cast<volatile int *>(data);
}

OPAQUE void by_reference(Slot<int> &slot)
{
	slot.spare++;
}

OPAQUE void by_vector(std::vector<Slot<int>> &slots, int index)
{
	slots[index].spare++;
}

OPAQUE void by_range(std::vector<Slot<int>> &slots)
{
	for (auto &slot : slots) {
		slot.spare++;
		BARRIER();
	}
}

OPAQUE void by_shared(const std::shared_ptr<Worker> &worker)
{
	worker->sum++;
}

OPAQUE void count(Registry *in, int index)
{
	in->counts[index]++;
	totals[index]++;
}

OPAQUE void push(Registry *in)
{
	in->queue->tail.fetch_add(1);
	BARRIER();
}

OPAQUE void pop(Queue *queue)
{
	queue->head++;
	BARRIER();
}

OPAQUE bool is_closed(const Queue *queue)
{
	return queue->closed.load();
}

OPAQUE void guard(Queue *queue)
{
	std::lock_guard<std::mutex> held(queue->lock);

	queue->tail.fetch_add(1);
}

template <typename Function> OPAQUE void call(Function &function)
{
	function(2);
}

int main()
{
	auto worker = std::make_shared<Worker>();
	std::vector<Slot<int>> slots(4);
	std::vector<long> hits(4);
	auto lambda = [&hits, &slots](int index) {
		hits[index]++;
		slots[index].value++;
	};
	alignas(64) char place[sizeof(Queue)];
	Queue *queue = new (place) Queue();

	registry.counts.resize(4);
	registry.queue = std::make_unique<Queue>();
	watch_open();

	CASE("app::first.sum", first.sum, first.add());
	CASE("app::first.id", first.id, first.add());
	CASE("app::Worker::instances", Worker::instances, first.add());
	CASE("app::registry.slots[2].spare", registry.slots[2].spare,
	     touch(&registry.slots[2].spare));
	CASE("app::registry.ticks[1]", registry.ticks[1], touch(&registry.ticks[1]));
	CASE("app::registry.counts", registry.counts, count(&registry, 1));
	CASE("app::totals", totals, count(&registry, 1));
	CASE("app::spare_slot.spare", spare_slot->spare, touch(&spare_slot->spare));
	CASE("app::hidden.head", hidden.head, pop(&hidden));
	CASE("app::hidden.lock", hidden.lock, guard(&hidden));

	CASE("class app::Worker.sum", worker->sum, worker->add());
	CASE("class app::Worker.id", worker->id, worker->add());
	CASE("class app::Worker.sum", worker->sum, by_shared(worker));
	CASE("struct app::Slot<int>.spare", slots[1].spare, by_reference(slots[1]));
	CASE("struct app::Slot<int>.spare", slots[2].spare, by_vector(slots, 2));
	CASE("struct app::Slot<int>.spare", slots[2].spare, by_range(slots));
	CASE("struct app::Slot<int>.value", slots[2].value, call(lambda));
	CASE("hits[]", hits[2], call(lambda));
	CASE("struct app::Registry.counts[]", registry.counts[3], count(&registry, 3));
	CASE("app::totals[]", totals[3], count(&registry, 3));
	CASE("struct app::Queue.closed", queue->closed, is_closed(queue));
	CASE_WITH_CALLERS("struct app::Queue.tail", registry.queue->tail, push(&registry));
	CASE_WITH_CALLERS("struct app::Queue.head", queue->head, pop(queue));
	CASE_WITH_CALLERS("struct app::Queue.lock", queue->lock, guard(queue));

	watch_close();
	return 0;
}
