//! ROS 2's names: the node's own, namespaces, and remapping.

use crate::Error;

/// A node's name, and how it resolves others.
#[derive(Clone, Debug, PartialEq)]
pub struct Names {
    /// Empty for the root, else with a leading slash.
    pub(crate) namespace: String,
    pub(crate) node: String,
    rules: Vec<(String, String)>,
}

impl Default for Names {
    fn default() -> Self {
        Self { namespace: String::new(), node: "keepsight".into(), rules: Vec::new() }
    }
}

fn checked(name: &str) -> Result<&str, Error> {
    let is_word = |word: &str| {
        word.starts_with(|c: char| !c.is_ascii_digit()) && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let words = name.strip_prefix("~/").or(name.strip_prefix('/')).unwrap_or(name);
    let problem = || {
        Error::Setting(format!("{name:?} is not a ROS name, which is words of letters, digits and _ between slashes"))
    };
    words.split('/').all(is_word).then_some(name).ok_or_else(problem)
}

impl Names {
    /// From the words after `--ros-args`: any number of `-r FROM:=TO`, where `FROM` may be `__ns` or `__node`.
    pub fn parse(words: &[String]) -> Result<Self, Error> {
        let (mut names, mut rules, mut words) = (Self::default(), Vec::new(), words.iter().map(String::as_str));
        while let Some(word) = words.next() {
            match word {
                "--ros-args" | "--" => {}
                "-r" | "--remap" => rules.push(
                    words
                        .next()
                        .and_then(|rule| rule.split_once(":="))
                        .ok_or(Error::Setting("-r takes FROM:=TO".into()))?,
                ),
                other => {
                    return Err(Error::Setting(format!(
                        "{other} is not taken after --ros-args; only -r FROM:=TO is, and settings are flags"
                    )));
                }
            }
        }
        // The first rule for a name wins. One that starts with a node's name is for that node alone.
        for (from, to) in rules.into_iter().rev() {
            match from.split_once(':').map_or(Some(from), |(node, from)| (node == "keepsight").then_some(from)) {
                None => {}
                Some("__ns") if to == "/" => names.namespace.clear(),
                Some("__ns") => names.namespace = format!("/{}", checked(to.trim_matches('/'))?),
                Some("__node" | "__name") if !to.contains(['/', '~']) => names.node = checked(to)?.into(),
                Some(from) => names.rules.push((checked(from)?.into(), checked(to)?.into())),
            }
        }
        Ok(names)
    }

    fn expand(&self, name: &str) -> String {
        match name.strip_prefix('~') {
            Some(private) => format!("{}/{}{private}", self.namespace, self.node),
            None if name.starts_with('/') => name.into(),
            None => format!("{}/{name}", self.namespace),
        }
    }

    /// The absolute name that a rule gives for `name`, if one does.
    pub(crate) fn remapped(&self, name: &str) -> Option<String> {
        self.rules.iter().rfind(|(from, _)| self.expand(from) == self.expand(name)).map(|(_, to)| self.expand(to))
    }

    pub(crate) fn resolve(&self, name: &str) -> String {
        self.remapped(name).unwrap_or_else(|| self.expand(name))
    }

    /// Starts the names of its tf frames, so that those of two nodes differ.
    pub(crate) fn frame_prefix(&self) -> String {
        format!("{}_", &self.expand("~")[1..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Names, Error> {
        Names::parse(&Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[test]
    fn names_resolve_as_in_ros() {
        let names = parse(
            "-r depth:=head/depth -r depth:=/late --remap /tf:=tf -r other:colour:=x -r __node:=eye -r __ns:=/arm",
        )
        .unwrap();
        let resolved = ["depth", "/arm/depth", "/tf", "colour", "~/labels"].map(|name| names.resolve(name));
        assert_eq!(resolved, ["/arm/head/depth", "/arm/head/depth", "/arm/tf", "/arm/colour", "/arm/eye/labels"]);
        assert_eq!((names.frame_prefix(), Names::default().frame_prefix()), ("arm/eye_".into(), "keepsight_".into()));
        for wrong in ["-r", "-r depth", "-r a:=b//c", "-r __ns:=/2nd", "-r __node:=", "-p fps:=3"] {
            assert!(parse(wrong).is_err(), "{wrong}");
        }
    }
}
