#include "daemon/api/documents.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/engine/actions.hpp"
#include "daemon/system/sockets.hpp"

namespace sendq::routes {

void act_on_job(ApiRequest& request, Action action) {
  request.parameters.finish();
  request.relay.ask(
      request.respond,
      [id = request.id,
       order = parse_action(action, request.http.body, request.relay.config->limits),
       user = peer_user(request.http.socket)](Queue& queue) {
        return report_job(queue, act(queue, id, order, user));
      },
      [](const JobReport& report) { return json_response(job_json(report)); });
}

void act_on_jobs(ApiRequest& request, Action action) {
  auto& parameters = request.parameters;
  auto filter = NamedFilter::take_from(parameters);
  bool all = parameters.flag("all");
  BulkScope scope{.range = {.after = parameters.number("after").value_or(0)},
                  .dry_run = parameters.flag("dry_run")};
  scope.range.before = parameters.number("before").value_or(scope.range.before);
  scope.limit = parameters.number("limit", 1).value_or(scope.limit);
  parameters.finish();
  if (filter.is_empty() && !all) invalid("give a filter, or all=true");
  auto order = parse_action(action, request.http.body, request.relay.config->limits);
  if (order.url || order.body) invalid("a URL or a body can be changed for only one job at a time");
  request.relay.ask(
      request.respond,
      [=, user = peer_user(request.http.socket)](Queue& queue) mutable {
        scope.filter = filter.resolve(queue);
        return act_on_page(queue, scope, order, user);
      },
      [](const BulkResult& result) {
        return json_response(
            {{"done", result.done},
             {"in_doubt", result.in_doubt},
             {"need_force", result.need_force},
             {"skipped", result.skipped},
             {"first_refusal", result.skipped ? Json(result.first_refusal) : Json()},
             {"origins", result.origins},
             {"last_id", result.last_id},
             {"next", result.rest ? Json(result.rest->after) : Json()}});
      });
}

}  // namespace sendq::routes
