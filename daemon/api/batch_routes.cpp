#include "daemon/api/documents.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/engine/batches.hpp"
#include "schema/text.hpp"

namespace sendq::routes {
namespace {

// Bounds the time for which one chunk has either thread.
constexpr std::size_t most_jobs_per_chunk = 2000;

struct Chunk {
  std::vector<NewJob> jobs;
  std::vector<int> lines;  // of each job, and then of the one that could not be read
  std::optional<Problem> unreadable;
  std::vector<StagedRow> rows;
};

void read_chunk(std::string_view text, const Config& config, Chunk& chunk) {
  try {
    for (int number = 1; !text.empty(); ++number) {
      auto [line, rest] = cut(text, '\n');
      text = rest;
      if (trim(line).empty()) continue;
      chunk.lines.push_back(number);
      if (chunk.jobs.size() == most_jobs_per_chunk)
        fail(Fault::too_large, "a chunk holds at most {} jobs", most_jobs_per_chunk);
      chunk.jobs.push_back(NewJob::prepare(parse_submission(line, config.limits), config));
    }
  } catch (const Problem& problem) {
    chunk.unreadable = problem;
  }
}

HttpResponse chunk_response(const Chunk& chunk, const std::optional<Problem>& problem) {
  if (chunk.unreadable) return problem_response(*chunk.unreadable, chunk.lines.back());
  if (problem)
    return problem_response(
        *problem, problem->fault() == Fault::key_conflict ? chunk.lines.at(chunk.rows.size()) : 0);
  auto ids = Json::array();
  StateCounts known;
  for (const auto& row : chunk.rows) {
    ids.push_back(row.id);
    if (!row.is_new) ++known[row.state];
  }
  return json_response({{"ids", std::move(ids)},
                        {"known_dead", known[State::dead]},
                        {"known_cancelled", known[State::cancelled]}});
}

HttpResponse batch_response(const Batch& batch, int status = 200) {
  return json_response({{"id", batch.id},
                        {"published", batch.is_published()},
                        {"queued", batch.queued},
                        {"known", batch.known}},
                       status);
}

}  // namespace

void open_batch(ApiRequest& request) {
  bool dry_run = request.parameters.flag("dry_run");
  request.parameters.finish();
  request.relay.ask(
      request.respond,
      [=](Queue& queue) { return get_batch(queue, sendq::open_batch(queue, dry_run)); },
      [](const Batch& batch) { return batch_response(batch, 201); });
}

void add_to_batch(ApiRequest& request) {
  request.parameters.finish();
  auto chunk = std::make_shared<Chunk>();
  read_chunk(request.http.body, *request.relay.config, *chunk);
  request.relay.post({[chunk = chunk.get(), id = request.id](Queue& queue) {
                        if (chunk->unreadable)
                          return sendq::discard_batch(queue, get_batch(queue, id),
                                                      "a row was refused");
                        stage_jobs(queue, id, chunk->jobs, chunk->rows);
                      },
                      [chunk, respond = request.respond](const std::optional<Problem>& problem) {
                        respond(chunk_response(*chunk, problem));
                      }});
}

// Answers when every job is released, so that the caller's next question sees them all.
void publish_batch(ApiRequest& request) {
  BatchId id = request.id;
  bool again = request.parameters.flag("again");
  auto rows = request.parameters.number("rows");
  request.parameters.finish();
  request.relay.ask_until(
      request.respond, wall_clock() + 5min,
      [=](Queue& queue) { return sendq::publish_batch(queue, id, rows, again); },
      [](const Batch& batch) {
        return batch.phase == BatchPhase::releasing ? std::optional(Relay::batch_topic(batch.id))
                                                    : std::nullopt;
      },
      [](const Batch& batch) { return batch_response(batch); });
}

void discard_batch(ApiRequest& request) {
  request.parameters.finish();
  request.relay.ask(
      request.respond,
      [id = request.id](Queue& queue) {
        auto batch = get_batch(queue, id);
        if (batch.is_published()) fail(Fault::refused, "batch {} is already published", id);
        sendq::discard_batch(queue, batch, "its client gave it up");
        return batch;
      },
      [](const Batch& batch) { return batch_response(batch); });
}

}  // namespace sendq::routes
