#include "client/os/process.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>

#include "tests/support/must.h"

namespace penstock::client {
namespace {

bool is_blocked(int signal) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&blocked, signal) == 1;
}

TEST(Process, AThreadBlocksSignalsAndItsStarterDoesNot) {
  bool blocks = false;
  must(start_thread([&](const std::stop_token&) {
    blocks = is_blocked(SIGINT) && is_blocked(SIGPIPE) && is_blocked(SIGRTMAX);
  })).join();
  EXPECT_TRUE(blocks);
  EXPECT_FALSE(is_blocked(SIGINT));
}

TEST(Process, AForkedChildTellsWhatItInheritedFromWhatItMade) {
  const Birthplace parent;
  const pid_t child = fork();
  if (child == 0) _exit(!parent.is_here() && Birthplace{}.is_here() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(parent.is_here());
}

}  // namespace
}  // namespace penstock::client
