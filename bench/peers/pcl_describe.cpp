// A peer: PCL's global descriptors of segmented views.
// Usage: pcl_describe CLOUDS. The file holds, for each view, a 32-bit count and that many x, y, z floats.
// Prints a line of JSON for each view and descriptor. Times include thinning and normals, where they are needed.

#include <pcl/features/esf.h>
#include <pcl/features/normal_3d.h>
#include <pcl/features/our_cvfh.h>
#include <pcl/features/vfh.h>
#include <pcl/filters/voxel_grid.h>

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <utility>

using Point = pcl::PointXYZ;
using Cloud = pcl::PointCloud<Point>;
using Normals = pcl::PointCloud<pcl::Normal>;
using Clock = std::chrono::steady_clock;

constexpr float LEAF = 0.004f, NORMAL_RADIUS = 0.012f;

double ms_since(Clock::time_point start) { return std::chrono::duration<double, std::milli>(Clock::now() - start).count(); }

// OUR-CVFH gives several histograms for one view, so every descriptor is printed as a list of them.
template <typename Signature, typename Estimator>
void print(int view, const char* name, Estimator& estimator, double ms_before) {
  const auto start = Clock::now();
  pcl::PointCloud<Signature> signatures;
  estimator.compute(signatures);
  std::cout << "{\"view\": " << view << ", \"name\": \"" << name << "\", \"ms\": " << ms_before + ms_since(start) << ", \"values\": [";
  for (std::size_t i = 0; i < signatures.size(); ++i) {
    const char* separator = i ? ", [" : "[";
    for (float value : signatures[i].histogram) std::cout << std::exchange(separator, ",") << (std::isfinite(value) ? value : 0);
    std::cout << ']';
  }
  std::cout << "]}" << std::endl;
}

void describe(int view, const Cloud::ConstPtr& points) {
  const auto start = Clock::now();
  auto cloud = std::make_shared<Cloud>();
  pcl::VoxelGrid<Point> grid;
  grid.setLeafSize(LEAF, LEAF, LEAF);
  grid.setInputCloud(points);
  grid.filter(*cloud);
  const double thinning_ms = ms_since(start);

  Normals all;
  pcl::NormalEstimation<Point, pcl::Normal> estimation;
  estimation.setInputCloud(cloud);
  estimation.setRadiusSearch(NORMAL_RADIUS);
  estimation.compute(all);
  auto oriented = std::make_shared<Cloud>();
  auto normals = std::make_shared<Normals>();
  for (std::size_t i = 0; i < all.size(); ++i)
    if (std::isfinite(all[i].normal_x)) oriented->push_back((*cloud)[i]), normals->push_back(all[i]);
  const double normals_ms = ms_since(start);
  if (oriented->size() < 10) return;

  pcl::VFHEstimation<Point, pcl::Normal, pcl::VFHSignature308> vfh;
  vfh.setInputCloud(oriented);
  vfh.setInputNormals(normals);
  vfh.setFillSizeComponent(true);
  print<pcl::VFHSignature308>(view, "VFH", vfh, normals_ms);

  pcl::ESFEstimation<Point, pcl::ESFSignature640> esf;
  esf.setInputCloud(oriented);
  print<pcl::ESFSignature640>(view, "ESF", esf, thinning_ms);

  // OUR-CVFH aborts on about one cloud in 250, so it runs in a child.
  if (fork() == 0) {
    pcl::OURCVFHEstimation<Point, pcl::Normal, pcl::VFHSignature308> ours;
    ours.setInputCloud(oriented);
    ours.setInputNormals(normals);
    ours.setClusterTolerance(3 * LEAF);
    ours.setRadiusNormals(NORMAL_RADIUS);
    ours.setNormalizeBins(false);
    print<pcl::VFHSignature308>(view, "OUR-CVFH", ours, normals_ms);
    _exit(0);
  }
  wait(nullptr);
}

int main(int argc, char** argv) {
  std::ifstream file(argc == 2 ? argv[1] : "", std::ios::binary);
  if (!file) return std::cerr << "usage: pcl_describe CLOUDS\n", 1;
  pcl::console::setVerbosityLevel(pcl::console::L_ALWAYS);
  std::uint32_t count = 0;
  for (int view = 0; file.read(reinterpret_cast<char*>(&count), sizeof count); ++view) {
    auto cloud = std::make_shared<Cloud>(count, 1);
    for (Point& point : *cloud) file.read(reinterpret_cast<char*>(point.data), 3 * sizeof(float));
    describe(view, cloud);
  }
}
