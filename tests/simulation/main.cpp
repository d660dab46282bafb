// Usage: simulation FIRST_SEED SEEDS

#include <fmt/format.h>

#include <string>

#include "tests/simulation/world.hpp"

int main(int argc, char** argv) {
  constexpr int crashes_per_seed = 25;
  if (argc != 3) return 2;
  std::uint64_t first = std::stoull(argv[1]);
  std::uint64_t seeds = std::stoull(argv[2]);
  std::size_t jobs = 0;
  std::size_t requests = 0;
  for (auto seed = first; seed < first + seeds; ++seed) {
    try {
      sendq::World world(seed);
      world.run(crashes_per_seed);
      jobs += world.model().jobs.size();
      for (const auto& job : world.model().jobs) requests += job.requests;
    } catch (const std::exception& error) {
      fmt::print("seed {}: {}\n", seed, error.what());
      return 1;
    }
  }
  fmt::print("no violation in {} crashes, {} jobs and {} requests\n", seeds * crashes_per_seed,
             jobs, requests);
}
