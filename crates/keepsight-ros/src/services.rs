//! The node's two services, on types that every ROS install has.

use crate::dds::{Delivery, Network, Reader, Writer};
use crate::{Error, Names};
use byteorder::{BigEndian, LittleEndian};
use keepsight::Id;
use keepsight_io::cdr;
use rustdds::{SampleIdentity, SequenceNumber};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Cyclone DDS starts its GUIDs with its vendor's number. ROS on it puts the caller's identity before each request.
const CYCLONE: [u8; 2] = [0x01, 0x10];
const CYCLONE_HEADER: usize = 16;
/// `ParameterType`'s constant.
const INTEGER: u8 = 2;
const MAX_NAME_BYTES: usize = 256;

pub struct Service {
    requests: Reader,
    replies: Writer,
}

/// A request that awaits its reply.
pub struct Call {
    identity: SampleIdentity,
    header: Vec<u8>,
    data: bytes::Bytes,
}

impl Service {
    pub fn reset(network: &mut Network, names: &Names) -> Result<Self, Error> {
        Self::new(network, &names.resolve("~/reset"), "std_srvs/srv/Trigger")
    }

    pub fn learn(network: &mut Network, names: &Names) -> Result<Self, Error> {
        Self::new(network, &names.resolve("~/learn"), "rcl_interfaces/srv/SetParametersAtomically")
    }

    fn new(network: &mut Network, name: &str, type_name: &str) -> Result<Self, Error> {
        Ok(Self {
            requests: network.reader(
                &format!("rq{name}Request"),
                &format!("{type_name}_Request"),
                Delivery::Reliable(10),
            )?,
            replies: network.writer(
                &format!("rr{name}Reply"),
                &format!("{type_name}_Response"),
                Delivery::Reliable(10),
            )?,
        })
    }

    pub fn take(&self) -> Option<Call> {
        let request = self.requests.take()?;
        let is_cyclone = request.identity.writer_guid.to_bytes().starts_with(&CYCLONE);
        let header = request.data.get(4..4 + CYCLONE_HEADER).filter(|_| is_cyclone).unwrap_or_default().into();
        // Fast DDS names the reader that awaits the reply, and leaves the number to us.
        let related = request.related.map(|related| match related.sequence_number {
            SequenceNumber::UNKNOWN => SampleIdentity { sequence_number: request.identity.sequence_number, ..related },
            _ => related,
        });
        Some(Call { identity: related.unwrap_or(request.identity), header, data: request.data })
    }

    /// Both services reply with whether it went well, and some words.
    pub fn reply(&self, call: Call, outcome: Result<String, String>) {
        let mut reply = cdr(&(outcome.is_ok(), outcome.unwrap_or_else(|problem| problem).replace('\0', "")));
        reply.splice(4..4, call.header);
        self.replies.send(reply, Some(call.identity));
    }
}

/// `rcl_interfaces/Parameter`, as far as its integer.
#[derive(Deserialize)]
struct Parameter {
    name: String,
    kind: u8,
    _flag: bool,
    integer: i64,
}

impl Call {
    fn decode<T: DeserializeOwned>(&self) -> Option<T> {
        let body = self.data.get(4 + self.header.len()..)?;
        let decoded = if self.data[1] == 0 {
            cdr_encoding::from_bytes::<T, BigEndian>(body)
        } else {
            cdr_encoding::from_bytes::<T, LittleEndian>(body)
        };
        decoded.ok().map(|(value, _)| value)
    }

    /// The name and the id that a call to learn holds.
    pub fn lesson(&self) -> Result<(String, Id), String> {
        let lesson = self
            .decode::<(u32, Parameter)>()
            .filter(|(count, one)| *count == 1 && one.kind == INTEGER && one.name.len() <= MAX_NAME_BYTES);
        lesson.and_then(|(_, one)| Some((one.name, one.integer.try_into().ok()?))).ok_or(format!(
            "give one parameter, with a name of up to {MAX_NAME_BYTES} bytes and the object's id: \
             {{parameters: [{{name: mug, value: {{type: 2, integer_value: 3}}}}]}}"
        ))
    }
}
