//! A child process that runs the kernels, so that a crash or a hang costs only one of them. Both
//! fuzzers use this file.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

/// The prefix of a worker's answers, which distinguishes them from whatever a driver prints.
const ANSWER: &str = "dx-fuzz answers: ";

/// The child's side: answers each line of the standard input with a line.
pub fn serve(mut answer: impl FnMut(&str) -> String) -> io::Result<()> {
    for request in io::stdin().lines() {
        println!("{ANSWER}{}", answer(&request?).replace('\n', " | "));
    }
    Ok(())
}

/// The parent's handle of a child process. Dropping it kills the child.
pub struct Worker {
    child: Child,
    answers: Receiver<String>,
}

impl Worker {
    /// Spawns `command`, which must call [`serve`].
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                match line.split_once(ANSWER) {
                    Some((_, answer)) => drop(sender.send(answer.to_owned())),
                    None => eprintln!("{line}"),
                }
            }
        });
        Ok(Self { child, answers })
    }

    /// Sends a request and returns the answer. The error says that the child hung or crashed.
    pub fn ask(&mut self, request: &str, timeout: Duration) -> Result<String, String> {
        let start = Instant::now();
        // If the child has died, the missing answer says so.
        drop(writeln!(self.child.stdin.as_ref().expect("it is piped"), "{request}"));
        match self.answers.recv_timeout(timeout) {
            _ if start.elapsed() >= timeout => Err(format!("it hung for {timeout:?}")),
            Ok(answer) => Ok(answer),
            Err(_) => {
                let status = self.child.wait().map_err(|error| error.to_string())?;
                Err(format!("the process crashed with {status}"))
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
