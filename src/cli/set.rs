/// Defines a set of commands, each of which has a `run`.
macro_rules! commands {
    ($(#[$about:meta])* $set:ident { $($(#[$how:meta])* $name:ident($arguments:ty),)* }) => {
        #[derive(clap::Subcommand)]
        #[allow(clippy::large_enum_variant, reason = "a process has one")]
        $(#[$about])*
        pub(crate) enum $set { $($(#[$how])* $name($arguments),)* }

        impl $set {
            pub(crate) fn run(self, out: &mut $crate::cli::output::Output) -> $crate::cli::exit::Outcome {
                match self { $(Self::$name(command) => command.run(out),)* }
            }
        }
    };
}
pub(super) use commands;
