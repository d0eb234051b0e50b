//! Two hosts on one machine: network namespaces that a virtual Ethernet pair joins.

use std::process::{self, Command};

use anyhow::{Result, ensure};
use tempfile::TempDir;
use xshell::{Shell, cmd};

use crate::install;

/// The hosts' addresses, which exist only inside the two namespaces.
pub const ADDRESSES: [&str; 2] = ["10.77.0.1", "10.77.0.2"];

pub struct TwoHosts<'a> {
    shell: &'a Shell,
    /// It holds the script that stands in for ssh.
    folder: TempDir,
}

/// Checks that this process may make network namespaces, and installs `ip` if it is missing.
pub fn prepare(shell: &Shell) -> Result<()> {
    let probe = cmd!(shell, "unshare --net --uts true").quiet().ignore_stderr().run();
    ensure!(probe.is_ok(), "two hosts need the right to make namespaces, which root has");
    if cmd!(shell, "ip -V").quiet().ignore_stdout().run().is_err() {
        install::apt(shell, &["iproute2"])?;
    }
    Ok(())
}

fn namespace(address: &str) -> String {
    format!("dx-{}-{address}", process::id())
}

impl<'a> TwoHosts<'a> {
    pub fn new(shell: &'a Shell) -> Result<Self> {
        prepare(shell)?;
        let hosts = Self { shell, folder: tempfile::tempdir()? };
        let [first, second] = ADDRESSES.map(namespace);
        cmd!(shell, "ip netns add {first}").quiet().run()?;
        cmd!(shell, "ip netns add {second}").quiet().run()?;
        cmd!(shell, "ip -n {first} link add eth0 type veth peer name eth0 netns {second}")
            .quiet()
            .run()?;
        for (name, address) in [first, second].iter().zip(ADDRESSES) {
            cmd!(shell, "ip -n {name} address add {address}/24 dev eth0").quiet().run()?;
            cmd!(shell, "ip -n {name} link set eth0 up").quiet().run()?;
            cmd!(shell, "ip -n {name} link set lo up").quiet().run()?;
        }
        // The script takes an address and then the words of a shell command, as ssh does. Open MPI
        // tells hosts apart by their names, so the second gets one of its own.
        let script = format!(
            "#!/bin/sh\naddress=$1\nshift\n\
             exec ip netns exec \"{}\" unshare --uts sh -c \"hostname dx-second; $*\"\n",
            namespace("$address")
        );
        let agent = hosts.folder.path().join("agent");
        shell.write_file(&agent, script)?;
        cmd!(shell, "chmod +x {agent}").quiet().run()?;
        Ok(hosts)
    }

    /// `mpirun` on the first host.
    pub fn mpirun(&self) -> Command {
        let mut command = Command::new("ip");
        command.args(["netns", "exec", &namespace(ADDRESSES[0]), "mpirun"]);
        command.args(["--mca", "plm_rsh_agent"]).arg(self.folder.path().join("agent"));
        command.args(["--mca", "btl", "self,tcp", "--mca", "pml", "ob1"]);
        command
    }
}

impl Drop for TwoHosts<'_> {
    fn drop(&mut self) {
        for name in ADDRESSES.map(namespace) {
            // One may not have been made.
            let _ = cmd!(self.shell, "ip netns delete {name}").quiet().ignore_stderr().run();
        }
    }
}
