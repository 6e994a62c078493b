//! The vector instructions that the machine offers. Running one that it lacks is undefined, so detection is sealed.

use std::fmt;

/// The vector instructions that `for_each`, chunk loops and `each` systems are compiled for.
/// The widest that the CPU has is chosen at run time, and results do not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionSet {
    /// Whatever the program as a whole is built for.
    Portable,
    /// x86-64 with AVX2, BMI and FMA.
    Avx2,
}

impl InstructionSet {
    /// The best that this CPU has.
    pub fn detect() -> InstructionSet {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt")
            {
                return InstructionSet::Avx2;
            }
        }
        InstructionSet::Portable
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            InstructionSet::Portable => "portable",
            InstructionSet::Avx2 => "AVX2",
        })
    }
}
