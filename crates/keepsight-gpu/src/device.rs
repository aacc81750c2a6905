//! The device, its buffers, and one submission.

use crate::Error;
use crate::batch::Batch;
use keepsight_track::jcsd::Job;
use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use wgpu::{Buffer, BufferUsages};

/// Lavapipe ends a thread's loops in silence after 65,535 turns, and each of 64 threads takes a point a turn.
const MAX_POINTS: usize = 64 * 60_000;
/// A device that takes longer has hung.
const PATIENCE: Duration = Duration::from_secs(120);
const NODE_BYTES: usize = 32;

/// Which adapters will do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adapters {
    /// Not one that runs on the CPU, which is slower than the CPU's own scorer.
    Hardware,
    /// Whichever is best.
    Any,
}

/// An open device, with the grids that it has been sent.
pub struct Gpu {
    adapter: wgpu::AdapterInfo,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    /// The first fault that the device has reported.
    fault: Arc<OnceLock<String>>,
    /// Grids, one after another. When it is full, it starts again with those that are in use.
    nodes: Buffer,
    /// The byte at which each revision of a grid starts, and the first free one.
    resident: HashMap<u64, u64>,
    free: u64,
    grids_sent: u64,
    batch: Batch,
    /// Points, jobs, hypotheses and scores.
    buffers: [Buffer; 4],
    readback: Buffer,
}

fn buffer(device: &wgpu::Device, size: u64, usage: BufferUsages) -> Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

fn max_bytes(device: &wgpu::Device) -> u64 {
    device.limits().max_buffer_size.min(device.limits().max_storage_buffer_binding_size)
}

/// A buffer that is too small loses its content.
fn reserve(device: &wgpu::Device, old: &mut Buffer, size: u64) {
    if old.size() < size {
        *old = buffer(device, size.next_power_of_two().min(max_bytes(device) / 64 * 64), old.usage());
    }
}

fn lost(problem: impl ToString) -> Error {
    Error::Lost(problem.to_string())
}

impl Gpu {
    /// Opens the most powerful adapter. `WGPU_POWER_PREF=low` asks for the thriftiest.
    pub fn open(adapters: Adapters) -> Result<Self, Error> {
        let missing = |problem: &dyn std::fmt::Display| Error::NoDevice(problem.to_string());
        let flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let power_preference = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let wish = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&wish)).map_err(|error| missing(&error))?;
        if adapters == Adapters::Hardware && adapter.get_info().device_type == wgpu::DeviceType::Cpu {
            return Err(missing(&format!("{} runs on the CPU", adapter.get_info().name)));
        }
        let wish = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&wish)).map_err(|error| missing(&error))?;
        let fault = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (fault.clone(), fault.clone());
        device
            .set_device_lost_callback(move |_, words| drop(on_loss.set(format!("it was lost {words}").trim().into())));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| drop(on_error.set(error.to_string()))));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("score.wgsl")),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let storage = || buffer(&device, 256, BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC);
        let gpu = Self {
            adapter: adapter.get_info(),
            nodes: storage(),
            buffers: [storage(), storage(), storage(), storage()],
            readback: buffer(&device, 256, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            device,
            queue,
            pipeline,
            fault,
            resident: HashMap::new(),
            free: 0,
            grids_sent: 0,
            batch: Batch::default(),
        };
        gpu.check().map_err(|error| missing(&error))?;
        Ok(gpu)
    }

    /// The adapter's name.
    pub fn name(&self) -> &str {
        &self.adapter.name
    }

    /// Whether it is only the CPU in disguise.
    pub fn is_software(&self) -> bool {
        self.adapter.device_type == wgpu::DeviceType::Cpu
    }

    /// How many grids have been sent to it.
    pub fn grids_sent(&self) -> u64 {
        self.grids_sent
    }

    /// A handle to the device.
    pub fn device(&self) -> wgpu::Device {
        self.device.clone()
    }

    /// For each job and each of its poses, the sum of the points' likelihoods. All go in one submission.
    pub fn score(&mut self, jobs: &[Job]) -> Result<Vec<Vec<f32>>, Error> {
        self.check()?;
        if jobs.iter().any(|job| job.points.len() > MAX_POINTS)
            || Batch::largest_part(jobs) as u64 > max_bytes(&self.device) / 2
        {
            return Err(Error::TooLarge);
        }
        // wgpu panics if the device is lost while it is waited for.
        let scores = catch_unwind(AssertUnwindSafe(|| self.submit(jobs)));
        self.check()?;
        let mut scores = scores.map_err(|_| lost("it stopped answering"))??.into_iter();
        Ok(jobs.iter().map(|job| scores.by_ref().take(job.poses.len()).collect()).collect())
    }

    fn check(&self) -> Result<(), Error> {
        self.fault.get().map_or(Ok(()), |fault| Err(lost(fault)))
    }

    /// Sends the grids that the device does not have as they are now.
    fn send_grids(&mut self, jobs: &[Job]) -> Result<(), Error> {
        let grids: BTreeMap<u64, &[u8]> =
            jobs.iter().map(|job| (job.grid.revision(), bytemuck::cast_slice(job.grid.densities()))).collect();
        let absent = grids.iter().filter(|(revision, _)| !self.resident.contains_key(revision));
        if self.free + absent.map(|(_, bytes)| bytes.len() as u64).sum::<u64>() > self.nodes.size() {
            // Twice the room leaves a still object's grid in place while others change.
            let room = 2 * grids.values().map(|bytes| bytes.len() as u64).sum::<u64>();
            if room > max_bytes(&self.device) {
                return Err(Error::TooLarge);
            }
            reserve(&self.device, &mut self.nodes, room);
            (self.resident, self.free) = (HashMap::new(), 0);
        }
        for (revision, bytes) in grids {
            self.resident.entry(revision).or_insert_with(|| {
                self.queue.write_buffer(&self.nodes, self.free, bytes);
                self.grids_sent += 1;
                let next = self.free + bytes.len() as u64;
                std::mem::replace(&mut self.free, next)
            });
        }
        Ok(())
    }

    fn submit(&mut self, jobs: &[Job]) -> Result<Vec<f32>, Error> {
        let count = jobs.iter().map(|job| job.poses.len()).sum::<usize>() as u32;
        let Some(size) = wgpu::BufferSize::new(4 * u64::from(count)) else { return Ok(Vec::new()) };
        self.send_grids(jobs)?;
        let parts = self.batch.pack(jobs, |grid| (self.resident[&grid.revision()] / NODE_BYTES as u64) as u32);
        for (buffer, bytes) in self.buffers.iter_mut().zip(parts) {
            reserve(&self.device, buffer, bytes.len() as u64);
            self.queue.write_buffer(buffer, 0, bytes);
        }
        reserve(&self.device, &mut self.buffers[3], size.get());
        reserve(&self.device, &mut self.readback, size.get());

        let [points, headers, hypotheses, scores] = &self.buffers;
        let inputs = [&self.nodes, points, headers, hypotheses].map(Buffer::as_entire_binding);
        // The kernel counts the hypotheses by this one's length.
        let output = wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: scores, offset: 0, size: Some(size) });
        let entries = (0..).zip(inputs.into_iter().chain([output]));
        let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &Vec::from_iter(entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })),
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        let rows = count.div_ceil(self.device.limits().max_compute_workgroups_per_dimension);
        pass.dispatch_workgroups(count.div_ceil(rows), rows, 1);
        drop(pass);
        encoder.copy_buffer_to_buffer(scores, 0, &self.readback, 0, size.get());
        self.queue.submit([encoder.finish()]);
        self.read(size.get())
    }

    fn read(&self, size: u64) -> Result<Vec<f32>, Error> {
        let (sender, mapped) = std::sync::mpsc::channel();
        self.readback.map_async(wgpu::MapMode::Read, ..size, move |outcome| drop(sender.send(outcome)));
        self.device.poll(wgpu::PollType::Wait { submission_index: None, timeout: Some(PATIENCE) }).map_err(lost)?;
        mapped.try_recv().map_err(lost)?.map_err(lost)?;
        let scores = bytemuck::cast_slice(&self.readback.get_mapped_range(..size).map_err(lost)?).to_vec();
        self.readback.unmap();
        Ok(scores)
    }
}
