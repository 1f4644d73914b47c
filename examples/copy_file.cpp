// Sends a file to a receiver in the same program, and shows how far it has got.
// First: penctl channel add files --schema file. Usage: copy_file FILE FOLDER
#include <iostream>
#include <penstock/files.hpp>

int main(int argc, char** argv) try {
  using namespace std::chrono_literals;
  if (argc != 3) throw penstock::Exception{"usage: copy_file FILE FOLDER"};

  penstock::ReceiveOptions wanted;
  wanted.attributes = "kind=example";
  penstock::Receiver receiver{"files", argv[2], wanted};

  penstock::SendOptions options;
  options.attributes = "kind=example";
  penstock::Sender sender{"files", argv[1], options};
  while (!sender.wait(200ms)) {
    std::cerr << "sent " << sender.progress().uploaded << " bytes; " << receiver.progress().files
              << " on the way\n";
  }

  const penstock::File file = receiver.receive().value();
  std::cout << file.name << " has come, with " << file.size << " bytes\n";
  return receiver.linger(10s) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
