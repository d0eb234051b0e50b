//! A child process that runs the kernels, so that a crash or a hang costs only one of them.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{env, thread};

use dx_fuzz::CASES;
use dx_runtime::{Backend, Device};

use crate::check;

/// Starts the worker's answers, which tells them from whatever a driver prints.
const ANSWER: &str = "dx-fuzz answers: ";

/// The child's side: answers each seed on the standard input with a line.
pub fn serve(backend: Backend, index: usize) -> Result<(), Box<dyn Error>> {
    check::install_hook();
    let queue = Device::open(backend, index)?.queue()?;
    let cpu = Device::open(Backend::Cpu, 0)?.queue()?;
    for line in io::stdin().lines() {
        let seed: u64 = line?.parse()?;
        let case = CASES.iter().find(|case| case.seed == seed).ok_or("no such seed was built")?;
        // Odd seeds keep the builds that small launches get.
        dx_runtime::__private::specialise_every_launch(seed.is_multiple_of(2));
        match check::case(case, &queue, &cpu) {
            Ok(panicked) => println!("{ANSWER}{panicked}"),
            Err(error) => println!("{ANSWER}{}", error.to_string().replace('\n', " | ")),
        }
    }
    Ok(())
}

pub struct Worker {
    child: Child,
    answers: Receiver<String>,
}

impl Worker {
    pub fn start(backend: Backend, index: usize) -> io::Result<Self> {
        let mut child = Command::new(env::current_exe()?)
            .args([format!("--backend={backend}"), format!("--worker={index}")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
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

    /// Whether the kernel rightly panicked, or what was wrong.
    pub fn run(&mut self, seed: u64, timeout: Duration) -> Result<bool, String> {
        let start = Instant::now();
        // If the child has died, the missing answer says so.
        drop(writeln!(self.child.stdin.as_ref().expect("it is piped"), "{seed}"));
        match self.answers.recv_timeout(timeout) {
            _ if start.elapsed() >= timeout => Err(format!("it hung for {timeout:?}")),
            Ok(answer) => answer.parse().map_err(|_| answer),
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
