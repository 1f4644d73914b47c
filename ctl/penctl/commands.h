#pragma once

#include <memory>
#include <vector>

#include "ctl/penctl/command.h"

namespace penstock::penctl {

using Commands = std::vector<std::unique_ptr<Command>>;

void add_status(Commands& commands);
void add_doctor(Commands& commands);
void add_schema_commands(Commands& commands);
void add_schema_gen(Commands& commands);
void add_channel_commands(Commands& commands);
void add_derive_commands(Commands& commands);
void add_graph(Commands& commands);
void add_subscription_commands(Commands& commands);
void add_subscription_file_commands(Commands& commands);
void add_queue_commands(Commands& commands);
void add_explain(Commands& commands);
void add_journal_commands(Commands& commands);
void add_plant_commands(Commands& commands);
void add_backup(Commands& commands);
void add_user_commands(Commands& commands);
void add_cluster_commands(Commands& commands);
void add_stats(Commands& commands);
void add_top(Commands& commands);
void add_publish(Commands& commands);
void add_tail(Commands& commands);
void add_file_commands(Commands& commands);
void add_capture(Commands& commands);
void add_replay(Commands& commands);
void add_scan(Commands& commands);

/// In the order of `penctl --help`.
inline Commands all_commands() {
  Commands commands;
  add_status(commands);
  add_doctor(commands);
  add_schema_commands(commands);
  add_schema_gen(commands);
  add_channel_commands(commands);
  add_derive_commands(commands);
  add_graph(commands);
  add_subscription_commands(commands);
  add_subscription_file_commands(commands);
  add_queue_commands(commands);
  add_explain(commands);
  add_journal_commands(commands);
  add_plant_commands(commands);
  add_backup(commands);
  add_user_commands(commands);
  add_cluster_commands(commands);
  add_stats(commands);
  add_top(commands);
  add_publish(commands);
  add_tail(commands);
  add_file_commands(commands);
  add_capture(commands);
  add_replay(commands);
  add_scan(commands);
  return commands;
}

}  // namespace penstock::penctl
