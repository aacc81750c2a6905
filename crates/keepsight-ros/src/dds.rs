//! ROS 2 topics on RustDDS, as plain bytes: recordings and the network then share one decoder.

use crate::{Error, Names};
use bytes::Bytes;
use futures_core::Stream;
use keepsight_io::cdr;
use rustdds::no_key::{self, Decode, DefaultDecoder, DeserializerAdapter, SerializerAdapter};
use rustdds::policy::{Durability, History, Reliability, ResourceLimits};
use rustdds::{
    DomainParticipant, DomainParticipantBuilder, GUID, QosPolicies, QosPolicyBuilder, RTPSEntity,
    RepresentationIdentifier, SampleIdentity, StatusEvented, TopicKind, WriteOptionsBuilder,
};
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

/// Higher domains have no ports.
const MAX_DOMAIN: u16 = 232;
/// The releases whose `Gid` has 24 bytes and not 16.
const OLDER_RELEASES: [&str; 3] = ["foxy", "galactic", "humble"];

/// A message with the four bytes that name its encoding.
#[derive(Clone)]
struct Raw;

impl DeserializerAdapter<Bytes> for Raw {
    type Error = Infallible;
    type Decoded = Bytes;

    fn supported_encodings() -> &'static [RepresentationIdentifier] {
        &[RepresentationIdentifier::CDR_LE, RepresentationIdentifier::CDR_BE]
    }

    fn transform_decoded(decoded: Bytes) -> Bytes {
        decoded
    }
}

impl DefaultDecoder<Bytes> for Raw {
    type Decoder = Self;
    const DECODER: Self = Self;
}

impl Decode<'_, Bytes> for Raw {
    type Error = Infallible;

    fn decode_bytes(self, body: &[u8], encoding: RepresentationIdentifier) -> Result<Bytes, Infallible> {
        Ok([&encoding.to_bytes(), &[0; 2], body].concat().into())
    }
}

impl SerializerAdapter<Bytes> for Raw {
    type Error = Infallible;

    fn output_encoding() -> RepresentationIdentifier {
        RepresentationIdentifier::CDR_LE
    }

    fn to_bytes(message: &Bytes) -> Result<Bytes, Infallible> {
        Ok(message.slice(4..))
    }
}

/// How a topic's messages are delivered, with how many are kept.
#[derive(Clone, Copy)]
pub enum Delivery {
    BestEffort(i32),
    Reliable(i32),
    /// Also to those who come later.
    Latched(i32),
}

impl From<Delivery> for QosPolicies {
    fn from(delivery: Delivery) -> Self {
        // A slow subscriber must never hold up the tracker.
        let reliable = Reliability::Reliable { max_blocking_time: rustdds::Duration::ZERO };
        let (reliability, durability, depth) = match delivery {
            Delivery::BestEffort(depth) => (Reliability::BestEffort, Durability::Volatile, depth),
            Delivery::Reliable(depth) => (reliable, Durability::Volatile, depth),
            Delivery::Latched(depth) => (reliable, Durability::TransientLocal, depth),
        };
        QosPolicyBuilder::new()
            .reliability(reliability)
            .durability(durability)
            .history(History::KeepLast { depth })
            .resource_limits(ResourceLimits { max_samples: depth, max_instances: 1, max_samples_per_instance: depth })
            .build()
    }
}

struct Unpark(std::thread::Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

pub struct Received {
    pub data: Bytes,
    pub identity: SampleIdentity,
    /// In a request, where its reply should say that it came from.
    pub related: Option<SampleIdentity>,
}

/// A new message unparks the thread that made it.
pub struct Reader {
    reader: no_key::SimpleDataReader<Bytes, Raw>,
    waker: Waker,
}

impl Reader {
    /// RustDDS's thread ends in silence when its wait is interrupted, as by Ctrl-Z or a suspend. That ends this stream.
    pub fn is_deaf(&self) -> bool {
        let mut statuses = std::pin::pin!(self.reader.as_async_status_stream());
        loop {
            match statuses.as_mut().poll_next(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(Some(_)) => {}
                last => return last.is_ready(),
            }
        }
    }

    /// The next message from another participant.
    pub fn take(&self) -> Option<Received> {
        self.reader.set_waker(Some(self.waker.clone()));
        self.reader.drain_read_notifications();
        let mut changes = std::iter::from_fn(|| self.reader.try_take_one().ok().flatten());
        let change = changes.find(|change| change.writer_guid.prefix != self.reader.guid().prefix)?;
        let identity = SampleIdentity { writer_guid: change.writer_guid, sequence_number: change.sequence_number };
        Some(Received { related: change.write_options.related_sample_identity(), data: change.sample, identity })
    }
}

pub struct Writer(no_key::DataWriter<Bytes, Raw>);

impl Writer {
    /// Sends little-endian CDR, in reply to a request or not. It is dropped if there is no room for it.
    pub fn send(&self, message: Vec<u8>, request: Option<SampleIdentity>) {
        let options =
            WriteOptionsBuilder::new().source_timestamp(rustdds::Timestamp::now()).related_sample_identity_opt(request);
        drop(self.0.write_with_options(message.into(), options.build()));
    }
}

/// This node's place in a DDS domain.
pub struct Network {
    participant: DomainParticipant,
    subscriber: rustdds::Subscriber,
    publisher: rustdds::Publisher,
    /// Its readers and its writers, and how many of them the ROS graph has been told of.
    endpoints: [Vec<GUID>; 2],
    announced: usize,
    graph: Option<Writer>,
}

/// `sensor_msgs/msg/Image` is `sensor_msgs::msg::dds_::Image_`.
fn dds_type(name: &str) -> String {
    let (package, own) = name.rsplit_once('/').unwrap_or_default();
    format!("{}::dds_::{own}_", package.replace('/', "::"))
}

impl Network {
    /// Joins the domain that ROS's environment variables name.
    pub fn join() -> Result<Self, Error> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let domain = variable("ROS_DOMAIN_ID")
            .map_or(Some(0), |value| value.trim().parse().ok().filter(|domain| *domain <= MAX_DOMAIN));
        let domain =
            domain.ok_or_else(|| Error::Setting(format!("ROS_DOMAIN_ID must be a number from 0 to {MAX_DOMAIN}")))?;
        let is_local = variable("ROS_LOCALHOST_ONLY").is_some_and(|value| value == "1")
            || variable("ROS_AUTOMATIC_DISCOVERY_RANGE")
                .is_some_and(|range| ["LOCALHOST", "OFF"].contains(&range.as_str()));
        let builder = DomainParticipantBuilder::new(domain);
        let participant = if is_local { builder.with_only_networks([Ipv4Addr::LOCALHOST]) } else { builder }.build()?;
        let (subscriber, publisher) = (
            participant.create_subscriber(&QosPolicies::qos_none())?,
            participant.create_publisher(&QosPolicies::qos_none())?,
        );
        let mut network =
            Self { participant, subscriber, publisher, endpoints: Default::default(), announced: 0, graph: None };
        network.graph = Some(network.writer(
            "ros_discovery_info",
            "rmw_dds_common/msg/ParticipantEntitiesInfo",
            Delivery::Latched(1),
        )?);
        network.endpoints = Default::default();
        Ok(network)
    }

    pub fn domain(&self) -> u16 {
        self.participant.domain_id()
    }

    fn topic(&self, name: &str, type_name: &str, delivery: Delivery) -> Result<rustdds::Topic, Error> {
        Ok(self.participant.create_topic(name.into(), dds_type(type_name), &delivery.into(), TopicKind::NoKey)?)
    }

    /// `name` is DDS's: `rt` and a topic's, or `rq` or `rr` and a service's.
    pub fn reader(&mut self, name: &str, type_name: &str, delivery: Delivery) -> Result<Reader, Error> {
        let reader = self
            .subscriber
            .create_simple_datareader_no_key(&self.topic(name, type_name, delivery)?, Some(delivery.into()))?;
        self.endpoints[0].push(reader.guid());
        Ok(Reader { reader, waker: Arc::new(Unpark(std::thread::current())).into() })
    }

    pub fn writer(&mut self, name: &str, type_name: &str, delivery: Delivery) -> Result<Writer, Error> {
        let writer =
            self.publisher.create_datawriter_no_key(&self.topic(name, type_name, delivery)?, Some(delivery.into()))?;
        self.endpoints[1].push(writer.guid());
        Ok(Writer(writer))
    }

    /// The name and the type of each topic that another participant publishes.
    pub fn published(&self) -> Vec<(String, String)> {
        let writers = self.participant.discovered_writers().into_iter();
        let topics = writers
            .filter(|writer| writer.writer_proxy.remote_writer_guid.prefix != self.participant.guid().prefix)
            .filter_map(|writer| {
                let topic = writer.publication_topic_data;
                let type_name = topic.type_name.strip_suffix('_')?.replace("::dds_::", "/").replace("::", "/");
                Some((format!("/{}", topic.topic_name.strip_prefix("rt/")?), type_name))
            });
        BTreeSet::from_iter(topics).into_iter().collect()
    }

    pub fn has_subscriber(&self, topic: &str) -> bool {
        self.participant
            .discovered_readers()
            .iter()
            .any(|reader| reader.subscription_topic_data.topic_name().strip_prefix("rt") == Some(topic))
    }

    /// Tells `ros2 node list` and `ros2 node info` of the node, if it has changed.
    pub fn announce(&mut self, names: &Names) {
        if std::mem::replace(&mut self.announced, self.endpoints.iter().map(Vec::len).sum()) == self.announced {
            return;
        }
        let namespace = if names.namespace.is_empty() { "/" } else { &names.namespace };
        fn encode<const N: usize>(own: GUID, names: (&str, &str), endpoints: &[Vec<GUID>; 2]) -> Vec<u8>
        where
            [u8; N]: serde::Serialize,
        {
            let gid = |guid: &GUID| std::array::from_fn::<u8, N, _>(|at| guid.to_bytes().get(at).copied().unwrap_or(0));
            cdr(&(gid(&own), vec![(names, endpoints.each_ref().map(|guids| Vec::from_iter(guids.iter().map(gid))))]))
        }
        let is_older = std::env::var("ROS_DISTRO").is_ok_and(|release| OLDER_RELEASES.contains(&release.as_str()));
        let message = if is_older { encode::<24> } else { encode::<16> }(
            self.participant.guid(),
            (namespace, &names.node),
            &self.endpoints,
        );
        self.graph.iter().for_each(|graph| graph.send(message.clone(), None));
    }
}
