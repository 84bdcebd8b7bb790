/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Classes to lay out anew. */
#include <array>
#include <atomic>
#include <utility>

struct Counters {
	std::atomic<long> requests, errors;
} counters;

class Queue
{
      public:
	long size() const;

      private:
	std::atomic<long> head{ 0 }, tail{ 0 };
} queue;

struct Task {
	virtual void run();
	long done;
} tasks[4];

void Task::run()
{
}

std::array<std::atomic<int>, 4> ticks;
std::pair<int, int> ranges[2];

int main()
{
}
