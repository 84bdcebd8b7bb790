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
	std::vector<long> drops;
	std::shared_ptr<long> limit;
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

struct Tallies {
	long &counted, &dropped;
};

OPAQUE void tally(Tallies &tallies)
{
	tallies.counted++;
	tallies.dropped++;
}

OPAQUE void pass_on(Tallies &tallies)
{
	tally(tallies);
}

OPAQUE void by_references(Registry *in, int index)
{
	Tallies tallies{ in->counts[index], in->drops[index] };

	pass_on(tallies);
}

OPAQUE void count_in(std::vector<long> &numbers, int index)
{
	numbers[index]++;
}

OPAQUE void by_vector_reference(Registry *in, int index)
{
	count_in(in->drops, index);
}

OPAQUE void share(const Registry *in, void *place)
{
	new (place) std::shared_ptr<long>(in->limit);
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
	registry.drops.resize(4);
	registry.limit = std::make_shared<long>();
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

	CASE("struct app::Registry.counts[]", registry.counts[2], by_references(&registry, 2));
	CASE("struct app::Registry.drops[]", registry.drops[2], by_references(&registry, 2));
#ifdef __OPTIMIZE__
	CASE("struct app::Registry.drops[]", registry.drops[1], by_vector_reference(&registry, 1));
#endif
#if defined(__OPTIMIZE__) && !defined(__clang__)
	/* The two counts lie just before the value. clang leaves their class out. */
	alignas(16) char copy[sizeof(registry.limit)];

	CASE("struct app::Registry.limit._M_use_count",
	     reinterpret_cast<int *>(registry.limit.get())[-2], share(&registry, copy));
#endif

	watch_close();
	return 0;
}
